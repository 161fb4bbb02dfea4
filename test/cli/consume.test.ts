import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/database.js';
import { commandFor, commandWith, reopen, setUp, SHOP } from './support.js';

const WORKER = [process.execPath, join(import.meta.dirname, 'worker.mjs')];

async function consuming({ delivery = {}, options = [] as string[], command = WORKER } = {}) {
  const agent = { name: 'agent', sources: ['shop'], delivery: { retry: { firstDelay: '10ms' }, ...delivery } };
  const { sluice } = await setUp({ ...SHOP, integrations: [agent] });
  const { token } = await sluice.createKey('CONSUME', { integrationId: 'agent' });
  const consumer = commandFor({ url: sluice.url, token }).start('consume', 'agent', ...options, '--', ...command);
  const waitFor = join(scratchFolder(), 'go');
  return {
    sluice,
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

const statuses = async (sluice) => (await sluice.deliveries()).map(({ status }) => status);

test('gives the command the payload and its metadata, but no shell and no key', async () => {
  const { sluice, runs, token } = await consuming({ command: [...WORKER, '--flag', '$SLUICE_ISSUE_REF'] });
  await sluice.send('shop', { event: 'Sale', userId: '$(echo hi)', id: 9007199254740993n });
  await expect.poll(() => statuses(sluice)).toEqual(['DELIVERED']);
  await expect.poll(runs).toMatchObject([
    {
      input: '{"event":"Sale","userId":"$(echo hi)","id":9007199254740993}\n',
      args: ['--flag', '$SLUICE_ISSUE_REF'],
      environment: {
        SLUICE_EVENT_TYPE: 'Sale',
        SLUICE_ISSUE_REF: '$(echo hi)',
        SLUICE_SOURCE: 'shop',
        SLUICE_ATTEMPT: '1',
      },
    },
  ]);
  expect(JSON.stringify(runs())).not.toContain(token);
});

test('has a failure offered again, unless the command ends with code 65', async () => {
  const { sluice } = await consuming();
  await sluice.send('shop', [{ codes: [1, 0] }, { codes: [65] }]);
  await expect.poll(async () => (await statuses(sluice)).sort()).toEqual(['DELIVERED', 'FAILED']);
  const failures = await sluice.activity({ types: ['DELIVERY_ATTEMPT_FAILED', 'DELIVERY_FAILED'] });
  expect(failures.map(({ detail }) => detail)).toEqual([
    'The command ended with code 1.',
    'The command ended with code 65.',
  ]);
});

test('extends the deadline while the command runs', async () => {
  const { sluice, runs, waitFor, finish } = await consuming({ delivery: { timeout: '3s' } });
  await sluice.send('shop', { waitFor });
  await expect.poll(runs).toHaveLength(1);
  const deadline = async () =>
    (await sluice.query('{ deliveries { nodes { nextAttemptAt } } }')).nodes[0].nextAttemptAt;
  const first = await deadline();
  await expect.poll(async () => (await deadline()) > first).toBe(true);
  finish();
  await expect.poll(() => statuses(sluice)).toEqual(['DELIVERED']);
});

test('acknowledges work that finished during an outage, and does not repeat it', async () => {
  const { sluice, consumer, runs, waitFor, finish } = await consuming({ delivery: { timeout: '300ms' } });
  await sluice.send('shop', { waitFor });
  await expect.poll(runs).toHaveLength(1);
  await sluice.close();
  finish();
  await expect.poll(() => consumer.output.stderr).toContain('when the server is back');

  const back = await reopen(sluice);
  await back.send('shop', { later: true });
  await expect.poll(() => statuses(back)).toEqual(['DELIVERED', 'DELIVERED']);
  await consumer.kill('SIGTERM');
  expect(runs()).toHaveLength(2);
});

test('does not start a delivery again that is offered while it still runs', async () => {
  const { sluice, consumer, runs, waitFor, finish } = await consuming({
    delivery: { timeout: '50ms' },
    options: ['--concurrency', '2'],
  });
  await sluice.send('shop', { waitFor });
  await expect
    .poll(async () => (await sluice.activity({ types: ['DELIVERY_ATTEMPT_FAILED'] })).length)
    .toBeGreaterThan(1);
  finish();
  await expect.poll(() => statuses(sluice)).toEqual(['DELIVERED']);
  await consumer.kill('SIGTERM');
  expect(runs()).toHaveLength(1);
});

test('on a signal, finishes what runs and takes nothing more', async () => {
  const { sluice, consumer, runs, waitFor, finish } = await consuming();
  await sluice.send('shop', [{ waitFor }, {}]);
  await expect.poll(runs).toHaveLength(1);
  consumer.child.kill('SIGTERM');
  await expect.poll(() => consumer.output.stderr).toContain('Finishing 1 delivery');
  finish();
  expect((await consumer.exited).code).toBe(0);
  expect(await sluice.deliveries()).toMatchObject([{ status: 'DELIVERED' }, { status: 'PENDING', attemptCount: 0 }]);
});

test('on a second signal, ends the command and gives its delivery back', async () => {
  const { sluice, consumer, runs, waitFor } = await consuming();
  await sluice.send('shop', { waitFor });
  await expect.poll(runs).toHaveLength(1);
  consumer.child.kill('SIGINT');
  await expect.poll(() => consumer.output.stderr).toContain('Finishing');
  // A signal right after the first is taken as its echo, so it is sent until it counts.
  const again = setInterval(() => consumer.child.kill('SIGINT'), 200);
  await consumer.exited.finally(() => clearInterval(again));
  expect(await sluice.deliveries()).toMatchObject([
    { status: 'PENDING', reason: expect.stringContaining('was stopped') },
  ]);
});

test('ends a command that runs out of time', async () => {
  const { sluice, waitFor } = await consuming({
    options: ['--timeout', '100ms'],
    delivery: { retry: { attempts: 1 } },
  });
  await sluice.send('shop', { waitFor });
  await expect
    .poll(() => sluice.deliveries())
    .toMatchObject([{ status: 'FAILED', reason: 'The command ran out of time.' }]);
});

test('refuses a timeout that no timer can hold, which would end every command at once', async () => {
  const { code, stderr } = await commandWith().run('consume', 'agent', '--timeout', '30d', '--', 'true');
  expect([code, stderr]).toEqual([2, expect.stringContaining('from 1ms to 24d')]);
});

test('stops at the first delivery when the command cannot be started', async () => {
  const { sluice, consumer } = await consuming({ command: [join(scratchFolder(), 'missing')] });
  await sluice.send('shop', {});
  expect(await consumer.exited).toMatchObject({ code: 1, stderr: expect.stringContaining('Cannot run') });
  expect(await statuses(sluice)).toEqual(['PENDING']);
});
