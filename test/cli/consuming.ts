import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratchFolder } from '../support/database.js';
import { commandWith, setUp, SHOP } from './support.js';

export const WORKER = [process.execPath, join(import.meta.dirname, 'worker.mjs')];

/** A server with the pull integration `agent`, and `sluice consume` running worker.mjs for it. */
export async function consuming({
  delivery = {},
  guards = {},
  sources = SHOP.sources as object[],
  options = [] as string[],
  command = WORKER,
  environment = {},
  /** The address that the consumer uses. */
  through = async (url: string) => url,
} = {}) {
  const names = sources.map(({ name }: any) => name);
  const agent = { name: 'agent', sources: names, guards, delivery: { retry: { firstDelay: '10ms' }, ...delivery } };
  const { sluice, cli } = await setUp({ sources, integrations: [agent] });
  const { token } = await sluice.createKey('CONSUME', { integrationId: 'agent' });
  const settings = { SLUICE_URL: await through(sluice.url), SLUICE_TOKEN: token, ...environment };
  const consumer = commandWith(settings).start('consume', 'agent', ...options, '--', ...command);
  const waitFor = join(scratchFolder(), 'go');
  return {
    sluice,
    cli,
    consumer,
    token,
    waitFor,
    finish: () => writeFileSync(waitFor, ''),
    runs: () =>
      consumer.output.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
  };
}

export const statuses = async (sluice) => (await sluice.deliveries()).map(({ status }) => status);

/** The runs that the server has recorded, for each delivery, oldest first. */
export async function recordedRuns(sluice) {
  const { nodes } = await sluice.query('{ deliveries { nodes { runs { status cost url summary } } } }');
  return nodes.map(({ runs }) => runs).reverse();
}

/** Those that still run. An orphan that has ended may be listed, as a zombie, until the system collects it. */
export function living(pids: number[]) {
  const { stdout, error } = spawnSync('ps', ['-o', 'pid=', '-o', 'stat=', '-p', pids.join(',')], { encoding: 'utf8' });
  if (error) throw error;
  return [...stdout.matchAll(/(\d+) +[^Z ]/g)].map(([, pid]) => Number(pid));
}

const CANCEL_ON = { cancelOn: { field: 'event', operator: 'equals', value: 'closed' } };
/** So long that no extension is due before a test gives up, and only the subscription can tell of a cancellation. */
export const UNHURRIED = { timeout: '1h' };
export const SOON = { timeout: 20_000 };

/** An agent at work on the issue `u1`, with a child. */
export async function working(options, child = 'plain') {
  const all = await consuming({ guards: CANCEL_ON, delivery: UNHURRIED, ...options });
  await all.sluice.send('shop', { event: 'opened', userId: 'u1', waitFor: all.waitFor, child, result: { cost: 1.5 } });
  await expect.poll(all.runs).toHaveLength(1);
  const [{ pids, environment }] = all.runs();
  expect(living(pids)).toHaveLength(2);
  return { ...all, pids, id: environment.SLUICE_DELIVERY_ID, resultFile: environment.SLUICE_RESULT_FILE };
}

export const close = (sluice) => sluice.send('shop', { event: 'closed', userId: 'u1' });

export async function expectCancelled({ sluice, pids }) {
  await expect
    .poll(async () => (await recordedRuns(sluice))[0], SOON)
    .toMatchObject([{ status: 'CANCELLED', cost: 1.5 }]);
  expect(living(pids)).toEqual([]);
}
