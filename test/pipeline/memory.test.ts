// What workers keep in memory together, and that keeping less loses and reorders nothing.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BodyMemory } from '../../src/pipeline/deliver/bodyMemory.js';
import { DeliveryQueue } from '../../src/pipeline/deliver/deliveryQueue.js';
import { QueueMemory, FEW } from '../../src/pipeline/deliver/queueMemory.js';
import { countDeliveries, listDeliveries } from '../../src/store/tables/deliveries.js';
import { startSluice } from '../support/server.js';
import { act, configOf, expectStatuses, numbers, series, withWebhook } from './setUp.js';

const MB = 1024 * 1024;
const PENDING = { states: ['pending' as const] };

/** Deliveries that no worker takes, since they are for a pull consumer. */
async function storedQueue(events) {
  const sluice = await startSluice();
  await sluice.apply(configOf({}));
  await sluice.send('in', events);
  const { sql } = sluice.app.store;
  await expect.poll(() => countDeliveries(sql, PENDING)).toBe(events.length);
  const stored = await listDeliveries(sql, PENDING, { order: 'ASC', limit: events.length });
  return { sql, stored, integrationId: stored[0].integrationId };
}

describe('the memory for queues', () => {
  test('however small, a queue hands out each delivery once, in order per issue, and frees it all', async () => {
    const { sql, stored, integrationId } = await storedQueue(
      series(900, (n) => (n % 9 === 0 ? {} : { issue: n % 3 === 0 ? n % 50 : 'busy' })),
    );
    const byIssue = (deliveries) =>
      deliveries
        .toSorted((a, b) => `${a.issueRef ?? -a.id}`.localeCompare(`${b.issueRef ?? -b.id}`))
        .map(({ id }) => id);
    const sizes = fc.constantFrom(0, 40, 300, 5000);
    await fc.assert(
      fc.asyncProperty(sizes, sizes, fc.integer({ min: 1, max: 20 }), async (comfortable, more, concurrency) => {
        const memory = new QueueMemory(comfortable, comfortable + more);
        const queue = new DeliveryQueue(integrationId, memory);
        const [out, done]: any[][] = [[], []];
        while (out.length > 0 || queue.needsRefresh(1) || queue.nextDueAt < Infinity) {
          await queue.refresh(sql, 1);
          for (let next; out.length < concurrency && (next = queue.take(1));) out.push(next);
          for (const entry of out.splice(done.length % Math.max(1, out.length), 1)) {
            done.push(entry.delivery);
            queue.update(entry, undefined);
          }
        }
        expect(byIssue(done)).toEqual(byIssue(stored));
        expect(memory.used).toBe(0);
      }),
      { seed: 1, numRuns: 12 },
    );
  });

  test.each([
    ['on many issues', (n) => ({ issue: n })],
    ['on a few', (n) => ({ issue: n % 2 })],
  ])('stuck queues %s share it, and give it back when closed', async (_, fields) => {
    const { sql, stored, integrationId } = await storedQueue(series(400, fields));
    const memory = new QueueMemory(1000, 8000);
    const queues = series(40).map(() => new DeliveryQueue(integrationId, memory));
    await Promise.all(
      queues.map(async (queue) => {
        // Each has one delivery out on an issue or two, and is told of more.
        await queue.refresh(sql, 1);
        for (queue.take(1), queue.take(1); queue.needsRefresh(1);) await queue.refresh(sql, 1);
        for (const { n } of series(400)) queue.notice({ ...stored[n], id: 1000 + n, position: 1000 + n });
      }),
    );
    expect(memory.used).toBeGreaterThanOrEqual(40 * FEW);
    expect(memory.used).toBeLessThanOrEqual(1000 + 40 * 2 * (FEW + 1));
    for (const queue of queues) queue.close();
    expect(memory.used).toBe(0);
  });

  test('a queue says when it lacks memory, and reads on once another has freed some', async () => {
    const { sql, integrationId } = await storedQueue(series(100));
    const memory = new QueueMemory(0, 1000);
    const queue = new DeliveryQueue(integrationId, memory);
    memory.used += 1000;
    await queue.refresh(sql, 1);
    while (queue.take(1));
    expect([queue.lacksMemory, queue.needsRefresh(1)]).toEqual([true, false]);
    memory.used -= 1000;
    expect([queue.lacksMemory, queue.needsRefresh(1)]).toEqual([false, true]);
  });

  test('a delivery that is due goes ahead of 25,000 bursts that are not', async () => {
    const { sluice, receiver } = await withWebhook({ guards: { debounce: { quiet: '1h' } } });
    for (const { n: batch } of series(5))
      await sluice.send(
        'in',
        series(5000, (n) => ({ issue: `${batch}-${n}` })),
      );
    await sluice.send('in', { n: 'due' });
    await expect.poll(() => receiver.requests.map(({ json }) => json.events[0].payload.n)).toEqual(['due']);
  });
});

describe('the memory for bodies', () => {
  test('holds large ones back in turn, but not for one integration that hangs, and not small ones', async () => {
    const memory = new BodyMemory();
    const entered = new Map<string, () => void>();
    const [a, b, c, d] = series(4).map(() => memory.share());
    const enter = async (name, reserve, size) => {
      void reserve(size).then((leave) => entered.set(name, leave));
      await new Promise(setImmediate);
    };
    await enter('a1', a, 25 * MB);
    await enter('a2', a, 25 * MB);
    await enter('b', b, 25 * MB);
    await enter('c', c, 70 * MB);
    await enter('d-large', d, MB);
    await enter('d-small', d, 12_000);
    expect([...entered.keys()]).toEqual(['a1', 'b', 'd-small']);

    for (const name of ['a1', 'b']) entered.get(name)!();
    await new Promise(setImmediate);
    expect([...entered.keys()].slice(3)).toEqual(['c']);
    entered.get('c')!();
    await new Promise(setImmediate);
    expect([...entered.keys()].slice(4)).toEqual(['d-large', 'a2']);
  });

  /** Three deliveries of which one fits at a time. The first is answered when `answer` is called. */
  async function withOneOut(integration = {}) {
    let answer;
    const first = new Promise<any>((resolve) => (answer = resolve));
    const { sluice, receiver, configure } = await withWebhook(integration);
    receiver.answerNext(() => first);
    for (const event of series(3, () => ({ text: 'x'.repeat(9 * MB) }))) await sluice.send('in', event);
    await expectStatuses(sluice, ['PENDING', 'PENDING', 'PENDING']);
    await expect.poll(() => receiver.requests).toHaveLength(1);
    return { sluice, receiver, configure, answer };
  }

  test('one that is discarded while it waits for memory is neither sent nor charged', async () => {
    const { sluice, receiver, answer } = await withOneOut({ guards: { budget: { limit: 2, per: '1h' } } });
    const [, second] = (await sluice.deliveries()).sort((one, other) => one.id - other.id);
    await act(sluice, 'discard', { ids: [second.id] });
    answer(200);
    await expectStatuses(sluice, ['DELIVERED', 'DISCARDED', 'DELIVERED']);
    expect(numbers(receiver.requests)).toEqual([0, 2]);
  });

  test('those that outlive maxAge while they wait for memory are discarded', async () => {
    const { sluice, receiver, configure, answer } = await withOneOut();
    await sluice.apply(configure({ delivery: { maxAge: '1ms' } }));
    answer(200);
    await expectStatuses(sluice, ['DELIVERED', 'DISCARDED', 'DISCARDED']);
    expect(numbers(receiver.requests)).toEqual([0]);
  });

  test('those that wait for memory obey a Retry-After that comes meanwhile', async () => {
    const { sluice, receiver, answer } = await withOneOut();
    const times: number[] = [];
    receiver.answer(() => (times.push(Date.now()), 200));
    const answeredAt = Date.now();
    answer({ status: 429, headers: { 'retry-after': '2' } });
    await expectStatuses(sluice, ['DELIVERED', 'DELIVERED', 'DELIVERED']);
    expect(times[0]).toBeGreaterThanOrEqual(answeredAt + 2000);
  });
});
