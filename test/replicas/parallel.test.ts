import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/store.js';
import { findOccurrences, findProfiles, saveOccurrences, saveProfiles } from '../../src/store/tables/identities.js';
import { freshEnvironment } from '../support/database.js';
import { rowsOf } from '../support/rows.js';
import { connectTo, expectDense, httpSource, startPair } from './support.js';

const upTo = (length) => Array.from({ length }, (_, n) => n);

/** Two stores that know of each other, with no pipeline. */
async function openPair() {
  const { SLUICE_DATA_DIR, DATABASE_URL } = await freshEnvironment();
  const open = async () => {
    const store = await openStore({ dataDir: SLUICE_DATA_DIR!, databaseUrl: DATABASE_URL, secretKey: 'k'.repeat(32) });
    onTestFinished(() => store.close());
    await store.writes.run(async ({ state, now }) => (state.leases.replicas[store.writes.replica] = now));
    return store;
  };
  const [one, other] = [await open(), await open()];
  await one.writes.refresh();
  return { one, other };
}

/** Runs `between` once, in the middle of the job's first try. Resolves with the number of tries. */
async function interrupted(store, access, before, between, after = (_tx, _read): unknown => null) {
  let tries = 0;
  const job = async (tx) => {
    const read = await before(tx);
    if (tries++ === 0) await between();
    await after(tx, read);
  };
  await store.writes.run(job, 0, access);
  return tries;
}

const log = (detail) => async (tx) => tx.log({ type: 'POLL_FAILED', detail });

test('cursors follow the order of commits and not of their starts, and a refused commit leaves no gap', async () => {
  const { one, other } = await openPair();
  const tooLong = async (tx) => tx.log({ type: 'POLL_FAILED', duration: 2 ** 40 });
  const tries = await interrupted(one, 'blind', log('slow'), async () => {
    await expect(other.writes.run(tooLong, 0, 'blind')).rejects.toThrow('out of range');
    await other.writes.run(log('quick'), 0, 'blind');
  });
  expect(tries).toBe(1);
  expect(await rowsOf(one, 'Activity')).toMatchObject([
    { id: 1, detail: 'quick' },
    { id: 2, detail: 'slow' },
  ]);
});

test('a happening that two replicas meet at once is stored by one', async () => {
  const { one, other } = await openPair();
  const find = (tx) => findOccurrences(tx, ['closed'], 0);
  const add = (tx, found) =>
    saveOccurrences(
      tx.sql,
      found.length > 0 ? [] : [{ eventId: tx.nextEventId(), signature: 'closed', at: 1, channels: [] }],
    );
  await interrupted(one, 'free', find, () => other.writes.run(async (tx) => add(tx, await find(tx)), 0, 'free'), add);
  expect(await rowsOf(one, 'Sighting')).toMatchObject([{ eventId: 1 }]);
});

test('a watched row is not written before it is checked, even when a read follows the write', async () => {
  const { one, other } = await openPair();
  const save = (traits) => (tx) => saveProfiles(tx.sql, new Map([['ann', traits]]));
  await one.writes.run(save('old'));
  const find = async (tx) => (await findProfiles(tx, ['ann'])).get('ann');
  const rewrite = (tx, traits) => save(traits)(tx).then(() => tx.sql.all('SELECT 1'));
  await interrupted(one, 'free', find, () => other.writes.run(save('new')), rewrite);
  expect(await rowsOf(one, 'Profile')).toMatchObject([{ traits: '"new"' }]);
});

test('a job that holds no lock is run again if the configuration changes under it', async () => {
  const { one, other } = await openPair();
  const change = () => other.writes.runAlone(async ({ state }) => state.configVersion++);
  await interrupted(one, 'free', (tx) => log(`version ${tx.state.configVersion}`)(tx), change);
  expect(await rowsOf(one, 'Activity')).toMatchObject([{ id: 1, detail: 'version 1' }]);
});

test.for([
  ['different shards are merged', 1, 1, [1, 1]],
  ['one shard are made one after the other', 0, 2, [2, 0]],
] as const)('changes to %s', async ([, shard, tries, terms]) => {
  const { one, other } = await openPair();
  const raise = (index) => async (tx) => tx.state.leases.shards[index].term++;
  expect(await interrupted(one, 'blind', raise(0), () => other.writes.run(raise(shard), 0, 'blind'))).toBe(tries);
  expect((await one.writes.refresh()).leases.shards.slice(0, 2).map(({ term }) => term)).toEqual(terms);
});

test.for([
  ['by default', undefined, async () => {}],
  ['when it was declared blind', 'blind', async () => {}],
  ['under a named lock', 'shared', (tx) => tx.lock(['count'])],
] as const)('a job that reads and then writes loses no update, %s', async ([, access, lock]) => {
  const { one, other } = await openPair();
  await one.writes.run(({ sql }) => sql.run(`INSERT INTO "Profile" (key, traits) VALUES ('count', '0')`));
  const count = async (tx) => {
    await lock(tx);
    const [{ traits }] = await tx.sql.all('SELECT traits FROM "Profile"');
    await tx.sql.run('UPDATE "Profile" SET traits = ?', String(Number(traits) + 1));
  };
  await Promise.all(
    [one, other].map(async ({ writes }) => {
      for (const _ of upTo(20)) await writes.run(count, 0, access);
    }),
  );
  expect(await rowsOf(one, 'Profile')).toMatchObject([{ traits: '40' }]);
});

test('events that reach two replicas at once are each stored once, and no trait is lost', async () => {
  const { one, other, environment } = await startPair();
  await one.apply({ sources: [httpSource('shop'), { name: 'people', type: 'http', enrich: [{ identity: {} }] }] });
  const follower = other.follow();
  const answers = await Promise.all(
    [one, other].flatMap((replica, side) =>
      upTo(4).map(async (sender) => {
        let accepted = 0;
        for (const n of upTo(10).map((step) => sender * 10 + step)) {
          accepted += (await replica.send('shop', { n })).accepted;
          await replica.send('people', { type: 'identify', userId: 'ann', traits: { [`t${side}-${n}`]: true } });
        }
        return accepted;
      }),
    ),
  );
  expect(answers.reduce((sum, accepted) => sum + accepted)).toBe(40);
  await one.send('people', { type: 'track', event: 'Visit', userId: 'ann' });
  expect(Object.keys((await one.events()).at(-1).payload.traits)).toHaveLength(80);
  await expect.poll(() => follower.received.map(({ cursor }) => Number(cursor) - 1)).toEqual(upTo(121));
  await expectDense(await connectTo(environment));
});

test('no commit scans State, which a long backup leaves full of dead copies of its row', async () => {
  const { one, other } = await openPair();
  const scansSoFar = async ({ sql }) =>
    (await sql.all(`SELECT pg_stat_get_xact_numscans('"State"'::regclass) AS scans`))[0].scans;
  const log = async (tx) => (tx.log({ type: 'DESTINATION_DOWN' }), scansSoFar(tx));
  // The count starts anew only now and then, so it also holds the scans of the commits before.
  const scans: number[] = [];
  for (const access of ['free', 'shared', 'exclusive', 'free'] as const)
    scans.push(await one.writes.run(log, 0, access));
  await other.writes.run(async ({ state }) => delete state.leases.replicas[one.writes.replica]);
  scans.push(await other.writes.run(log));
  expect(scans).toEqual([0, 0, 0, 0, 0]);
});
