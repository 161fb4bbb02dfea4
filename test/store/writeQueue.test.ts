import { expect, onTestFinished, test } from 'vitest';
import { openDatabase, openStore } from '../../src/store/store.js';
import { listActivity } from '../../src/store/tables/activity.js';
import { WriteQueue } from '../../src/store/write/writeQueue.js';
import { freshEnvironment, provider } from '../support/database.js';
import { rowsOf } from '../support/rows.js';

async function options() {
  const { SLUICE_DATA_DIR, DATABASE_URL } = await freshEnvironment();
  return { dataDir: SLUICE_DATA_DIR!, databaseUrl: DATABASE_URL, secretKey: 'k'.repeat(32) };
}

async function open(given?) {
  const store = await openStore(given ?? (await options()));
  onTestFinished(() => store.close());
  return store;
}

const logged = async (store) =>
  (await listActivity(store.sql, {}, { order: 'ASC', limit: 1000 })).map(({ id, detail }) => [id, detail]);

test('commits wait for the disk', async () => {
  const { writes } = await open();
  const [setting, expected] =
    provider === 'sqlite'
      ? ['SELECT * FROM pragma_synchronous', { synchronous: 2 }]
      : ['SHOW synchronous_commit', { synchronous_commit: 'on' }];
  expect(await writes.run((tx) => tx.sql.all(setting))).toEqual([expected]);
});

test('jobs that arrive together share one commit', async () => {
  const store = await open();
  const before = store.writes.state.commits;
  await Promise.all(
    Array.from({ length: 100 }, (_, n) =>
      store.writes.run(async (tx) => tx.log({ type: 'POLL_FAILED', detail: `${n}` })),
    ),
  );
  expect(store.writes.state.commits).toBe(before + 1);
  expect(await logged(store)).toHaveLength(100);
});

test('what a commit added is reported, for the metrics, even when a read learns of the commit first', async () => {
  const settings = await options();
  const first = await openStore(settings);
  await first.close();
  const database = await openDatabase(settings);
  onTestFinished(() => database.close());
  const begin = async (hold) => {
    const transaction = await database.begin(hold);
    const commit = (tell) => transaction.commit(tell).then(() => writes.refresh().then(() => {}));
    return { ...transaction, commit };
  };
  const writes = new WriteQueue({ ...database, begin }, first.writes.state);
  const reported: unknown[] = [];
  writes.on('written', ({ activity }) => reported.push(...activity));
  await writes.run(async (tx) => tx.log({ type: 'POLL_FAILED', detail: 'once' }));
  expect(reported).toMatchObject([{ detail: 'once' }]);
});

test('a job that fails takes no other with it, and leaves no row and no gap', async () => {
  const store = await open();
  const job = (name) =>
    store.writes.run(async (tx) => {
      tx.log({ type: 'POLL_FAILED', detail: name });
      await tx.sql.run('INSERT INTO "Profile" (key, traits) VALUES (?, ?)', name, name === 'bad-sql' ? null : '{}');
      if (name === 'throws') throw new Error(name);
    });
  const results = await Promise.allSettled(['a', 'throws', 'b', 'bad-sql', 'c'].map(job));
  expect(results.map(({ status }) => status === 'fulfilled')).toEqual([true, false, true, false, true]);
  expect(await logged(store)).toEqual([
    [1, 'a'],
    [2, 'b'],
    [3, 'c'],
  ]);
  expect((await rowsOf(store, 'Profile')).map(({ key }): string => key).sort()).toEqual(['a', 'b', 'c']);
});

const PROFILES = { table: 'Profile', columns: { key: 'text', traits: 'text' } } as const;

test('a bulk write that the database refuses fails its own job only, however late the refusal comes', async () => {
  const store = await open();
  const job = (key, traits, readsAfter = false) =>
    store.writes.run(async ({ sql }) => {
      await sql.insert(PROFILES, [{ key, traits }]);
      if (readsAfter) await sql.all('SELECT key FROM "Profile"');
    });
  for (const readsAfter of [false, true]) {
    const jobs = [job(`a${readsAfter}`, '{}'), job('bad', null), job(`b${readsAfter}`, '{}', readsAfter)];
    const results = await Promise.allSettled(jobs);
    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  }
  const keys = (await rowsOf(store, 'Profile')).map(({ key }): string => key);
  expect(keys.sort()).toEqual(['afalse', 'atrue', 'bfalse', 'btrue']);
});

test('a number that fits no column takes no other job with it', async () => {
  const store = await open();
  const job = (duration) => store.writes.run(async (tx) => tx.log({ type: 'POLL_FAILED', duration }));
  for (const duration of [2 ** 63, -Infinity]) {
    const [before, , after] = await Promise.allSettled([1, duration, 2].map(job));
    expect([before.status, after.status]).toEqual(['fulfilled', 'fulfilled']);
  }
});

test('a transaction reads its own bulk writes, and a job that throws leaves none of them', async () => {
  const store = await open();
  const rows = [
    { key: 'long', traits: '€😀'.repeat(1_000_000) },
    { key: 'short', traits: '' },
  ];
  let seen;
  const job = store.writes.run(async ({ sql }) => {
    await sql.insert(PROFILES, rows);
    seen = await sql.all('SELECT * FROM "Profile" WHERE key IN (?*) ORDER BY key', ['long', 'short']);
    await sql.insert(PROFILES, [{ key: 'unsent', traits: '{}' }]);
    throw new Error('late');
  });
  await expect(job).rejects.toThrow('late');
  expect(seen).toEqual(rows);
  await store.writes.run(async (tx) => tx.log({ type: 'POLL_FAILED' }));
  expect(await rowsOf(store, 'Profile')).toEqual([]);
});

test('readers see nothing uncommitted, and cannot write', async () => {
  const store = await open();
  const seen = await store.writes.run(async (tx) => {
    await tx.sql.run(`INSERT INTO "Profile" (key, traits) VALUES ('a', '{}')`);
    return rowsOf(store, 'Profile');
  });
  expect(seen).toEqual([]);
  await expect(store.sql.all(`INSERT INTO "Profile" (key, traits) VALUES ('b', '{}') RETURNING key`)).rejects.toThrow(
    /read-?only/i,
  );
});

test('numbers past 2^31 are kept', async () => {
  const store = await open();
  await store.writes.run(async (tx) => {
    tx.state.lastActivity = 2 ** 40;
    tx.log({ type: 'POLL_FAILED', eventId: 2 ** 41 + 2 ** 31, duration: -5, detail: 'far' });
  });
  expect(await logged(store)).toEqual([[2 ** 40 + 1, 'far']]);
  expect((await rowsOf(store, 'Activity'))[0]).toMatchObject({
    id: 2 ** 40 + 1,
    eventId: 2 ** 41 + 2 ** 31,
    duration: -5,
  });
});

test('another secret key is refused', async () => {
  const given = await options();
  await (await openStore(given)).close();
  await expect(openStore({ ...given, secretKey: 'x'.repeat(32) })).rejects.toThrow('another secret key');
  expect((await open(given)).writes.state.lastEvent).toBe(0);
});

test('a job that runs alone shares its commit, and so its uncommitted version, with no other', async () => {
  const { writes } = await open();
  const versions = () => writes.run(async ({ state }) => [state.configVersion, writes.state.configVersion]);
  const change = () => writes.runAlone(async ({ state }) => state.configVersion++);
  const [, seen] = await Promise.all([change(), versions(), change()]);
  expect(seen).toEqual([1, 1]);
  expect((await writes.refresh()).configVersion).toBe(2);
});

test('a statement that was asked for together with one that ended the transaction stores nothing', async () => {
  const store = await open();
  const insert = (conflict = '') => `INSERT ${conflict} INTO "Profile" (key, traits) VALUES (?, '')`;
  // A full disk rolls SQLite's transaction back in the same way.
  const failing = insert(provider === 'sqlite' ? 'OR ROLLBACK' : '');
  const writing = store.writes.run(({ sql }) =>
    Promise.all([sql.run(insert(), 'a'), sql.run(failing, 'a'), sql.run(insert(), 'b')]),
  );
  await expect(writing).rejects.toThrow(/unique/i);
  expect(await store.sql.all('SELECT key FROM "Profile"')).toEqual([]);
});
