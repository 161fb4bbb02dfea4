import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { createDatabase } from './postgres.js';

/** Each suite that needs a database runs once with each. */
export const provider = process.env.TEST_PROVIDER ?? 'sqlite';

/** A folder that is removed after the test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'sluice-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The address of a PostgreSQL database that is dropped after the test. Without a template it has no tables. */
export async function emptyPostgresql(template?: string) {
  const { url, drop } = await createDatabase(template);
  onTestFinished(drop);
  return url;
}

export const ADMIN_TOKEN = 'admin-token-for-tests-0123456789abcdef';

async function environmentFrom(template, overrides): Promise<Record<string, string | undefined>> {
  return {
    PORT: '0',
    SLUICE_DATA_DIR: scratchFolder(),
    DATABASE_URL: provider === 'postgresql' ? await emptyPostgresql(template) : undefined,
    SLUICE_ADMIN_TOKEN: ADMIN_TOKEN,
    SLUICE_SECRET_KEY: 'secret-key-for-tests-0123456789abcdef',
    SLUICE_LOG_LEVEL: process.env.SLUICE_LOG_LEVEL ?? 'silent',
    ...overrides,
  };
}

/** Settings for a server on a database with no data. A second server started with them restarts it, or is a replica. */
export const freshEnvironment = (overrides = {}) => environmentFrom(inject('template' as never), overrides);

/** The same, but PostgreSQL has no tables yet either. */
export const unmigratedEnvironment = (overrides = {}) => environmentFrom(undefined, overrides);
