import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { hubSignature } from '../../src/kinds/sources/signature.js';
import { catchUpTallies } from '../../src/pipeline/upkeep/tally.js';
import { sqliteReader, tablesOf, verifyCopy, withPostgres } from '../../src/store/backup/copyTables.js';
import { copyToPostgres } from '../../src/store/backup/copyToPostgres.js';
import { SECRET_VALUE, writeHistory } from '../fixtures/history.js';
import { unmigratedEnvironment, provider, scratchFolder } from '../support/database.js';
import { runSluice } from '../support/process.js';
import { startSluice } from '../support/server.js';
import { everythingIn } from './support.js';

const FIXTURE = join(import.meta.dirname, '../fixtures/first-format');
const keys = JSON.parse(readFileSync(join(FIXTURE, 'keys.json'), 'utf8'));

/** Settings whose data folder holds the fixture. On PostgreSQL they also name an empty database. */
async function firstFormat() {
  const environment = await unmigratedEnvironment({ SLUICE_SECRET_KEY: keys.secretKey });
  const file = join(environment.SLUICE_DATA_DIR!, 'sluice.db');
  writeFileSync(file, gunzipSync(readFileSync(join(FIXTURE, 'sluice.db.gz'))));
  return { environment, file, copy: () => copyToPostgres(environment.SLUICE_DATA_DIR!, environment.DATABASE_URL!) };
}

/** As the docs say to restore. */
async function restore(file) {
  const environment = await unmigratedEnvironment();
  copyFileSync(file, join(environment.SLUICE_DATA_DIR!, 'sluice.db'));
  if (provider === 'postgresql') {
    const migration = await runSluice(['migrate-data'], environment).exited;
    expect(migration).toMatchObject({ code: 0, stdout: expect.stringMatching(/All [\d,]+ rows match/) });
  }
  return startSluice(environment);
}

test('a data folder of the first format opens with its rules, keys, secrets, events and deliveries', async () => {
  const { environment, copy } = await firstFormat();
  if (provider === 'postgresql') await copy();
  const sluice = await startSluice(environment);

  const events = await sluice.as(keys.readKey).events();
  expect(events).toHaveLength(13);
  expect(events[1].payload).toMatchObject({ n: 12345678901234567890n, text: 'é 😀 \0 "\\', region: 'eu' });
  expect((await sluice.as(keys.revokedKey).request('{ __typename }')).status).toBe(401);
  expect((await sluice.activity({ types: ['EVENT_PRE_FILTERED'] }))[0].matchedRule).toBe('exclude event-type noise');
  const { revisions } = await sluice.query('{ eventSource(id: "shop") { revisions { nodes { number } } } }');
  expect(revisions.nodes).toHaveLength(2);
  // Holds are left out: a budget's window passes as the fixture grows old.
  const deliveries = await sluice.deliveries();
  expect(deliveries).toHaveLength(10);
  expect(new Set(deliveries.map(({ status }) => status))).toEqual(
    new Set(['PENDING', 'HELD', 'DELIVERED', 'FAILED', 'DISCARDED']),
  );

  const sizes = await sluice.app.store.sql.all<any>(
    'SELECT d.form, d.size - e.size AS extra FROM "Delivery" AS d JOIN "Event" AS e ON e.id = d."eventId"',
  );
  expect(sizes.filter(({ extra }) => extra !== 0)).not.toEqual([]);
  for (const { form, extra } of sizes) expect(Math.sign(extra), form).toBe(/burst|transformed/.test(form) ? 1 : 0);

  const signed = (body) =>
    sluice.post('/ingest/shop', body, { 'x-hub-signature-256': hubSignature(SECRET_VALUE, body) });
  expect(await signed('{"event":"noise","messageId":"noise"}')).toMatchObject({ status: 202, duplicates: 1 });
  expect(await signed('{"event":"noise","messageId":"new"}')).toMatchObject({ status: 202, accepted: 1 });
  const offers = sluice.subscribe('subscription { deliveries(integrationId: "pending") { payload } }');
  await expect.poll(() => offers.received).toMatchObject([{ payload: { messageId: 'pending' } }]);
});

test('a backup restores to a server that shows the same, and says that the secret key is not in it', async () => {
  const sluice = await startSluice();
  const { release } = await writeHistory(sluice.url, sluice.token);
  const folder = scratchFolder();
  const file = join(folder, 'backup.db');
  const { code, stdout } = await runSluice(['backup', file], sluice.environment).exited;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/events: 13.*\n.*secret key, which is not in it/)]);
  expect(readdirSync(folder)).toEqual(['backup.db']);
  expect(statSync(file).mode & 0o077).toBe(0);
  expect(await everythingIn(await restore(file))).toEqual(await everythingIn(sluice));
  release();

  const again = await runSluice(['backup', file], sluice.environment).exited;
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining('already exists') });
});

test('a subscriber that resumes on a restored server misses nothing that happened there', async () => {
  const sluice = await startSluice();
  await sluice.createSource('shop');
  await sluice.send('shop', { event: 'backed up' });
  await expect.poll(() => sluice.activity()).toHaveLength(1);
  const file = join(scratchFolder(), 'backup.db');
  expect(await runSluice(['backup', file], sluice.environment).exited).toMatchObject({ code: 0 });
  await sluice.send('shop', [{ event: 'lost' }, { event: 'lost' }]);
  const seen = sluice.follow();
  await expect.poll(() => seen.received).toHaveLength(3);

  const restored = await restore(file);
  await restored.send('shop', [{ event: 'one' }, { event: 'two' }, { event: 'three' }]);
  await expect.poll(() => restored.activity()).toHaveLength(4);
  const resumed = restored.follow({ after: seen.received.at(-1).cursor });
  await restored.send('shop', { event: 'four' });
  await expect
    .poll(() => resumed.received.map(({ event }) => event.eventType))
    .toEqual(['one', 'two', 'three', 'four']);
  await catchUpTallies(restored.app);
  expect(await restored.app.store.sql.all('SELECT sum(count) AS events FROM "Tally"')).toEqual([{ events: 5 }]);
});

test('a happening that arrives again after a restore is delivered under the id that it had', async () => {
  const sluice = await startSluice();
  await sluice.apply({ sources: [{ name: 'shop', type: 'http' }], integrations: [{ name: 'crm', sources: ['shop'] }] });
  const file = join(scratchFolder(), 'backup.db');
  expect(await runSluice(['backup', file], sluice.environment).exited).toMatchObject({ code: 0 });
  async function messageIds(server, keys) {
    for (const key of keys) await server.send('shop', { key }, { 'idempotency-key': key });
    await expect.poll(() => server.deliveries()).toHaveLength(keys.length);
    return Object.fromEntries((await server.deliveries()).map(({ payload, messageId }) => [payload.key, messageId]));
  }
  const before = await messageIds(sluice, ['a', 'b']);
  const after = await messageIds(await restore(file), ['c', 'b', 'a']);
  expect(after).toMatchObject(before);
  expect(new Set(Object.values(after)).size).toBe(3);
});

test('a backup taken while events pour in is of one moment', async () => {
  const sluice = await startSluice();
  await sluice.createSource('shop');
  const batch = Array.from({ length: 5 }, () => ({ text: 'x'.repeat(2000) }));
  await sluice.send('shop', Array.from({ length: 200 }, () => batch).flat());
  let found;
  // A backup that no write overlapped shows nothing, so another is taken.
  do {
    const file = join(scratchFolder(), 'backup.db');
    const backup = runSluice(['backup', file], sluice.environment);
    while (backup.child.exitCode === null) await sluice.send('shop', batch);
    expect(await backup.exited).toMatchObject({ code: 0 });

    const copy = new Sqlite(file, { readonly: true });
    found = copy
      .prepare(
        'SELECT "lastEvent", "lastActivity" % 1000000000000 AS "lastActivity", (SELECT count(*) FROM "Event") AS events, (SELECT count(*) FROM "Activity") AS entries FROM "State"',
      )
      .get();
    copy.close();
    expect(found).toMatchObject({ events: found.lastEvent, entries: found.lastActivity });
    expect(found.events).toBeGreaterThanOrEqual(1000);
  } while (found.events === sluice.app.store.writes.state.lastEvent);
});

test('verifying a copy finds a single changed value', async () => {
  const [original, copy] = [new Sqlite((await firstFormat()).file), new Sqlite((await firstFormat()).file)];
  const verify = () => verifyCopy(tablesOf(original), sqliteReader(original), sqliteReader(copy));
  expect(await verify()).toMatchObject({ Event: 13 });
  copy.exec('UPDATE "Delivery" SET attempts = attempts + 1 WHERE id = 2');
  await expect(verify()).rejects.toThrow(/copy of Delivery .* differs/);
  for (const sqlite of [original, copy]) sqlite.close();
});

test('a database from a newer release is refused', async () => {
  const sluice = await startSluice();
  await sluice.app.store.writes.run(({ sql }) =>
    sql.run(`INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('1', '1', '29990101000000_later')`),
  );
  await sluice.close();
  const { code, stderr } = await runSluice(['serve'], sluice.environment).exited;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/newer release .*29990101000000_later/)]);
});

if (provider === 'postgresql')
  describe('migrate-data', () => {
    test('refuses while a server uses the folder, and refuses a target that has data', async () => {
      const { environment, copy } = await firstFormat();
      const running = await startSluice({ ...environment, DATABASE_URL: undefined });
      await expect(copy()).rejects.toThrow(/Another Sluice process is using/);
      await running.close();
      await copy();
      await expect(copy()).rejects.toThrow(/is not empty/);
    });

    test('copies nothing when a row of the last table is refused, and can then be run again', async () => {
      const { environment, file, copy } = await firstFormat();
      const edit = (statement) => new Sqlite(file).exec(statement).close();
      edit(`UPDATE "Tally" SET rule = rule || char(0)`);
      await expect(copy()).rejects.toThrow(/invalid byte sequence/);
      const { rowCount } = await withPostgres(environment.DATABASE_URL!, (client) =>
        client.query('SELECT id FROM "Event"'),
      );
      expect(rowCount).toBe(0);
      edit('DELETE FROM "Tally"');
      expect(await copy()).toMatchObject({ Event: 13 });
    });

    test('it and backup move more data than fits in their heap', { timeout: 180_000 }, async () => {
      const { environment, file } = await firstFormat();
      const sqlite = new Sqlite(file);
      sqlite.exec(`UPDATE "Event" SET payload = printf('"%.*c"', 2000000, 'x')`);
      for (const offset of [100, 200, 400]) {
        sqlite.exec(`CREATE TEMP TABLE more AS SELECT * FROM "Event"; UPDATE more SET id = id + ${offset};
        INSERT INTO "Event" SELECT * FROM more; DROP TABLE more`);
      }
      sqlite.close();
      const capped = { ...environment, NODE_OPTIONS: '--max-old-space-size=128' };
      for (const command of [['migrate-data'], ['backup', join(scratchFolder(), 'backup.db')]])
        expect(await runSluice(command, capped).exited).toMatchObject({
          code: 0,
          stdout: expect.stringContaining('events: 104'),
        });
    });
  });
