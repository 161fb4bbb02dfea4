import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NoteArrival } from './arrivals.js';
import type { Random } from './random.js';
import { GROUP } from './workload.js';

type Answer = 'accept' | 'fail' | 'reset' | 'hang';

const ANSWERS: Record<Answer, (response: ServerResponse) => unknown> = {
  accept: (response) => response.writeHead(204).end(),
  fail: (response) => response.writeHead(500).end(),
  reset: (response) => response.destroy(),
  hang: () => {},
};

/** Takes a member of the group as long as a run does. A timer may be a millisecond early by the clock. */
export async function work(integration: string): Promise<void> {
  if (GROUP.members.includes(integration)) await sleep(GROUP.work + 2);
}

function usualAnswer(random: Random): Answer {
  const roll = random.fraction();
  return roll < 0.001 ? 'hang' : roll < 0.005 ? 'reset' : roll < 0.02 ? 'fail' : 'accept';
}

/** The destination of every webhook. It mishandles one request in fifty, and all of them while `outage` is set. */
export async function startReceiver(random: Random, note: NoteArrival) {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    if (request.method === 'OPTIONS') return void ANSWERS[receiver.outage ?? 'accept'](response);
    const answer = receiver.outage ?? usualAnswer(random);
    const messageId = String(request.headers['webhook-id']);
    const integration = request.url!.slice(1);
    const cost = integration === 'fixer' ? random.pick([undefined, 0, 0.5, 1.5]) : undefined;
    if (cost !== undefined) response.setHeader('sluice-cost', cost);
    note({ integration, messageId, body, accepted: answer === 'accept', cost });
    if (integration === 'plain' && answer === 'accept') receiver.plainTaken++;
    await work(integration);
    ANSWERS[answer](response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** By the integration that takes every allowed event. */
    plainTaken: 0,
    outage: null as Answer | null,
    close: () => server.close().closeAllConnections(),
  };
  return receiver;
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;
