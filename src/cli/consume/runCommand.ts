import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Ending, Offer } from '../../client/consumer.js';
import { messageOf } from '../../model/errors.js';
import { stringifyJson } from '../../model/json/json.js';
import { note, printable } from '../terminal/output.js';
import { startGroup, type ProcessGroup } from './processGroup.js';
import { readResult } from './resultFile.js';

export interface Command {
  program: string;
  args: string[];
  /** Milliseconds. */
  timeout: number | undefined;
}

/** `EX_DATAERR` in sysexits.h: the input is at fault, so another attempt would fail too. */
const DO_NOT_RETRY = 65;

/** Sluice's own keys, which the command is not given. */
const WITHHELD = ['SLUICE_TOKEN', 'SLUICE_ADMIN_TOKEN', 'SLUICE_SECRET_KEY', 'SLUICE_PREVIOUS_SECRET_KEY'];

function environmentFor(offer: Offer, resultFile: string): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !WITHHELD.includes(name))),
    SLUICE_DELIVERY_ID: offer.id,
    SLUICE_MESSAGE_ID: offer.messageId,
    SLUICE_ATTEMPT: String(offer.attempt),
    SLUICE_SOURCE: offer.source,
    SLUICE_EVENT_TYPE: printable(offer.eventType),
    SLUICE_ISSUE_REF: printable(offer.issueRef ?? ''),
    SLUICE_OCCURRED_AT: offer.occurredAt,
    SLUICE_RESULT_FILE: resultFile,
  };
}

async function endOf(group: ProcessGroup, stop: AbortSignal): Promise<Ending> {
  const end = (): void => void group.close('end');
  if (stop.aborted) end();
  stop.addEventListener('abort', end);
  const [code, signal] = await group.exited;
  stop.removeEventListener('abort', end);
  // A command that is told to end may well do so with code 0, though its work is not done.
  const succeeded = code === 0 && !stop.aborted;
  const exit = signal ? `The command was ended by ${signal}.` : `The command ended with code ${code}.`;
  const failure = stop.aborted
    ? { reason: String(stop.reason), retry: true }
    : { reason: exit, retry: code !== DO_NOT_RETRY };
  // What a failed command has left running would work beside the next attempt.
  await group.close(succeeded ? 'leave' : 'end');
  return succeeded ? { succeeded } : { succeeded, ...failure };
}

/**
 * Runs the command, with no shell, on one delivery. Aborting `stop` ends it, and the reason given is the run's. Throws
 * when it cannot be started.
 */
export async function runCommand(command: Command, offer: Offer, stop: AbortSignal): Promise<Ending> {
  const late = new AbortController();
  const warn = (message: string): void => note(`Delivery ${offer.id}: ${message}`);
  const folder = await mkdtemp(join(tmpdir(), 'sluice-run-'));
  const resultFile = join(folder, 'result.json');
  const timer = command.timeout && setTimeout(() => late.abort('The command ran out of time.'), command.timeout);
  try {
    await writeFile(resultFile, '', { mode: 0o600 });
    const group = await startGroup(command, environmentFor(offer, resultFile), folder);
    group.input.end(`${printable(stringifyJson(offer.payload))}\n`);
    return { ...(await endOf(group, AbortSignal.any([stop, late.signal]))), ...(await readResult(resultFile, warn)) };
  } finally {
    clearTimeout(timer);
    await rm(folder, { recursive: true, force: true }).catch((error: unknown) => warn(messageOf(error)));
  }
}
