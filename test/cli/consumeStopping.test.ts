// A command that is no longer wanted, or that nobody answers for, is stopped with all that it has started.
import { existsSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import {
  close,
  consuming,
  expectCancelled,
  living,
  recordedRuns,
  SOON,
  statuses,
  UNHURRIED,
  working,
} from './consuming.js';

/** Stands before a server. While `refused` matches an operation, it gets 503, and a subscription to it is cut. */
function gate() {
  let refused: RegExp | null = null;
  const open = new Map<any, string>();
  async function through(target: string) {
    const proxy = createServer(async (request, response) => {
      const body = await text(request);
      if (refused?.test(body)) return void response.writeHead(503).end();
      open.set(response, body);
      const { host: _, ...headers } = request.headers;
      const upstream = forward(target + request.url, { method: 'POST', headers }, (answer) => {
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.pipe(response);
      });
      upstream.on('error', () => response.destroy()).end(body);
      response.on('close', () => (open.delete(response), upstream.destroy()));
    });
    await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => proxy.close().closeAllConnections());
    return `http://127.0.0.1:${(proxy.address() as any).port}`;
  }
  function refuse(pattern: RegExp | null) {
    refused = pattern;
    for (const [response, body] of open) if (pattern?.test(body)) response.destroy();
  }
  return { through, refuse };
}

test('closing an issue stops its running agent, though filters block the closing', async () => {
  const filters = {
    exclude: [{ type: 'condition', condition: { field: 'action', operator: 'equals', value: 'closed' } }],
  };
  const { sluice, cli, runs, waitFor } = await consuming({
    sources: [{ name: 'repos', type: 'github', filters }],
    guards: { cancelOn: { field: '$type', operator: 'glob', value: '*-closed' } },
    delivery: UNHURRIED,
  });
  const source = { name: 'repos', webhookSecret: (await cli.json('sources', 'rotate-secret', 'repos')).webhookSecret };
  const sender = { login: 'ana', type: 'User' };
  const about = { repository: { full_name: 'acme/app' }, issue: { id: 1, number: 7, user: sender }, sender };
  const opened = await sluice.sendWebhook(source, 'issues', {
    ...about,
    action: 'opened',
    waitFor,
    child: 'plain',
    result: { cost: 1.5 },
  });
  expect(opened).toMatchObject({ status: 202 });
  await expect.poll(runs).toHaveLength(1);
  await sluice.sendWebhook(source, 'issues', { ...about, action: 'closed' });
  await expectCancelled({ sluice, pids: runs()[0].pids });
  expect(await statuses(sluice)).toEqual(['DISCARDED']);
});

test("kills what ignores SIGTERM, and only then lets the issue's next delivery start", async () => {
  const { sluice, cli, runs, pids, id } = await working({ options: ['--concurrency', '2'] }, 'stubborn');
  await sluice.send('shop', { event: 'commented', userId: 'u1' });
  await cli.text('deliveries', 'discard', id);
  await expect.poll(runs, SOON).toHaveLength(2);
  expect(living(pids)).toEqual([]);
  await expectCancelled({ sluice, pids });
});

test('hears of a cancellation while it finishes after a signal', async () => {
  const agent = await working({});
  agent.consumer.child.kill('SIGTERM');
  await expect.poll(() => agent.consumer.output.stderr).toContain('Finishing');
  await close(agent.sluice);
  await expectCancelled(agent);
  expect((await agent.consumer.exited).code).toBe(0);
});

test('hears on reconnecting of a cancellation that it missed', async () => {
  const { through, refuse } = gate();
  const agent = await working({ through });
  refuse(/./);
  await close(agent.sluice);
  await expect.poll(() => statuses(agent.sluice)).toContain('DISCARDED');
  expect(living(agent.pids)).toHaveLength(2);
  refuse(null);
  await expectCancelled(agent);
});

test('hears of a cancellation from an extension while the subscription is down', async () => {
  const { through, refuse } = gate();
  const agent = await working({ through, delivery: { timeout: '6s' } });
  refuse(/cancellations/);
  await close(agent.sluice);
  await expectCancelled(agent);
  expect(agent.consumer.output.stderr).not.toContain('ran out');
});

test('stops a command whose time cannot be extended, and reports its cost afterwards', async () => {
  const { through, refuse } = gate();
  const { sluice, pids } = await working({ through, delivery: { timeout: '4s', retry: { attempts: 1 } } });
  refuse(/./);
  await expect.poll(() => living(pids)).toEqual([]);
  await expect.poll(() => statuses(sluice)).toEqual(['FAILED']);
  refuse(null);
  await expect.poll(() => recordedRuns(sluice)).toMatchObject([[{ status: 'TIMED_OUT', cost: 1.5 }]]);
});

test("lets a command finish though this machine's clock is a day ahead", async () => {
  const environment = { NODE_OPTIONS: '--import=data:text/javascript,Date.now=(now=>()=>now()+864e5)(Date.now)' };
  const { sluice } = await consuming({ environment, delivery: { retry: { attempts: 1 } } });
  await sluice.send('shop', {});
  await expect.poll(() => statuses(sluice)).toEqual(['DELIVERED']);
});

test('after kill -9, leaves no command, child or result file behind', async () => {
  const { consumer, pids, resultFile } = await working({}, 'stubborn');
  await consumer.kill('SIGKILL');
  await expect.poll(() => [living(pids), existsSync(dirname(resultFile))]).toEqual([[], false]);
});

test('ends what a failed command left running, but not what a successful one did', async () => {
  const { sluice, runs } = await consuming();
  await sluice.send('shop', { child: 'plain', codes: [1, 0] });
  await expect.poll(() => statuses(sluice)).toEqual(['DELIVERED']);
  const [ofFailed, ofSucceeded] = runs().map(({ pids }) => pids[1]);
  onTestFinished(() => void process.kill(ofSucceeded));
  expect(living([ofFailed, ofSucceeded])).toEqual([ofSucceeded]);
});
