import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/store.js';
import { freshEnvironment } from '../support/database.js';

const MEGABYTE = 1024 * 1024;
const PROFILES = { table: 'Profile', columns: { key: 'text', traits: 'text' } } as const;

test("SQLite's log stays short, and closing leaves all of it there", async () => {
  const dataDir = (await freshEnvironment()).SLUICE_DATA_DIR!;
  const options = { dataDir, databaseUrl: undefined, secretKey: 'k'.repeat(32) };
  const log = join(dataDir, 'sluice.db-wal');
  const store = await openStore(options);
  let rows = 0;
  const write = (size) =>
    store.writes.run(({ sql }) => sql.insert(PROFILES, [{ key: `${++rows}`, traits: 'x'.repeat(size) }]));

  while (rows < 100) await write(MEGABYTE);
  expect(statSync(log).size).toBeLessThan(35 * MEGABYTE);
  await store.close();
  expect(existsSync(log)).toBe(false);
  const reopened = await openStore(options);
  expect(await reopened.sql.all('SELECT sum(length(traits)) AS size FROM "Profile"')).toEqual([
    { size: 100 * MEGABYTE },
  ]);
  await reopened.close();
});
