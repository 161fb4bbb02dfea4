import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { onTestFinished } from 'vitest';

/** Each suite that needs a database runs once with each. */
export const provider = process.env.TEST_PROVIDER ?? 'sqlite';

/** A folder that is removed after the test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'sluice-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function administer(statement) {
  const client = new pg.Client({ connectionString: process.env.TEST_DATABASE_URL });
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** The address of an empty PostgreSQL database that is dropped after the test. */
export async function emptyPostgresql() {
  const name = `sluice_test_${randomUUID().slice(0, 8)}`;
  await administer(`CREATE DATABASE ${name}`);
  onTestFinished(() => administer(`DROP DATABASE ${name} WITH (FORCE)`));
  const url = new URL(process.env.TEST_DATABASE_URL!);
  url.pathname = name;
  return url.href;
}

export const ADMIN_TOKEN = 'admin-token-for-tests-0123456789abcdef';

/** Settings for a server on an empty database. A second server started with them restarts it, or is a replica. */
export async function freshEnvironment(overrides = {}): Promise<Record<string, string | undefined>> {
  return {
    PORT: '0',
    SLUICE_DATA_DIR: scratchFolder(),
    DATABASE_URL: provider === 'postgresql' ? await emptyPostgresql() : undefined,
    SLUICE_ADMIN_TOKEN: ADMIN_TOKEN,
    SLUICE_SECRET_KEY: 'secret-key-for-tests-0123456789abcdef',
    SLUICE_LOG_LEVEL: process.env.SLUICE_LOG_LEVEL ?? 'silent',
    ...overrides,
  };
}
