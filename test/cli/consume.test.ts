import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/database.js';
import { consuming, recordedRuns, statuses, WORKER } from './consuming.js';
import { commandWith, reopen } from './support.js';

test('gives the command the payload and its metadata, but no shell and no key', async () => {
  const environment = { SLUICE_SECRET_KEY: 'the-present-key', SLUICE_PREVIOUS_SECRET_KEY: 'the-key-before' };
  const { sluice, runs, token } = await consuming({ command: [...WORKER, '--flag', '$SLUICE_ISSUE_REF'], environment });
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
  for (const key of [token, ...Object.values(environment)]) expect(JSON.stringify(runs())).not.toContain(key);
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

test('runs the command once for a batch', async () => {
  const { sluice, runs } = await consuming({ delivery: { batch: { size: 2, wait: '1h' } } });
  await sluice.send('shop', [{ n: 1 }, { n: 2 }]);
  await expect.poll(() => statuses(sluice)).toEqual(['DELIVERED']);
  await expect.poll(runs).toMatchObject([{ environment: { SLUICE_EVENT_TYPE: 'sluice.batch' } }]);
  expect(JSON.parse(runs()[0].input).events).toMatchObject([{ payload: { n: 1 } }, { payload: { n: 2 } }]);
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

test('reports work that finished during an outage, and does not repeat it', async () => {
  const { sluice, consumer, runs, waitFor, finish } = await consuming();
  await sluice.send('shop', { waitFor, result: { cost: 3 } });
  await expect.poll(runs).toHaveLength(1);
  await sluice.close();
  finish();
  await expect.poll(() => consumer.output.stderr).toContain('when the server is back');

  const back = await reopen(sluice);
  await back.send('shop', { later: true });
  await expect.poll(() => statuses(back)).toEqual(['DELIVERED', 'DELIVERED']);
  await consumer.kill('SIGTERM');
  expect(runs()).toHaveLength(2);
  expect((await recordedRuns(back))[0]).toMatchObject([{ status: 'SUCCEEDED', cost: 3 }]);
});

test('does not start a delivery again that is offered while it still runs, nor charge for that offer', async () => {
  const { sluice, consumer, runs, waitFor, finish } = await consuming({ options: ['--concurrency', '2'] });
  await sluice.send('shop', { waitFor, result: { cost: 3 } });
  await expect.poll(runs).toHaveLength(1);
  const input = { deliveryId: runs()[0].environment.SLUICE_DELIVERY_ID };
  await sluice.mutate(
    'mutation ($input: RejectDeliveryInput!) { rejectDelivery(input: $input) { userErrors { message } } }',
    { input },
  );
  await expect.poll(() => sluice.deliveries()).toMatchObject([{ attemptCount: 2 }]);
  finish();
  await expect.poll(() => recordedRuns(sluice)).toMatchObject([[{ cost: 3 }, { status: 'SUCCEEDED', cost: 0 }]]);
  await consumer.kill('SIGTERM');
  expect(runs()).toHaveLength(1);
});

test("reports each run's result, a failed one's too, from a private file that is then removed", async () => {
  const { sluice, runs } = await consuming();
  const result = { cost: 0.25, url: 'https://example.com/pull/7', summary: 'Opened a pull request.' };
  await sluice.send('shop', { result, codes: [1, 0] });
  await expect
    .poll(() => recordedRuns(sluice))
    .toEqual([
      [
        { status: 'FAILED', ...result },
        { status: 'SUCCEEDED', ...result },
      ],
    ]);
  expect(
    runs().map(({ folderMode, environment }) => [folderMode, existsSync(dirname(environment.SLUICE_RESULT_FILE))]),
  ).toEqual([
    [0o700, false],
    [0o700, false],
  ]);
});

test('takes what it can from a result file, warns of the rest, and never runs again because of it', async () => {
  const { sluice, consumer } = await consuming();
  const cases: [payload: object, cost: number | null, warning?: string][] = [
    [{}, null],
    [{ result: '\n' }, null],
    [{ result: '\ufeff{"cost": 2}\r\n' }, 2],
    [{ result: { cost: 0, summary: 'x'.repeat(100_000) } }, 0],
    [{ result: '{"cost": ' }, null, 'JSON'],
    [{ result: '[1]' }, null, 'Expected a JSON object'],
    [{ result: { cost: 1 }, padding: 2 ** 20 }, null, 'larger than 1 MB'],
    [{ result: { cost: '1.5' } }, null, 'cost: Expected a number'],
    [{ result: { cost: 4, url: 'pull/7' } }, 4, 'url: Expected an address'],
    [{ result: { cost: 5, link: 'https://example.com' } }, 5, '"link" is ignored'],
  ];
  await sluice.send(
    'shop',
    cases.map(([payload]) => payload),
  );
  await expect.poll(() => recordedRuns(sluice)).toMatchObject(cases.map(([, cost]) => [{ status: 'SUCCEEDED', cost }]));
  const { stderr } = await consumer.kill('SIGTERM');
  expect(stderr.split('\n').filter((line) => line.includes('result file'))).toEqual(
    cases.flatMap(([, , warning]) => (warning ? [expect.stringContaining(warning)] : [])),
  );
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
