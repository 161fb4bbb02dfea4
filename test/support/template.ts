// Migrates one PostgreSQL database for the whole run, so that each test need only copy it.
import { migrate } from '../../src/store/postgres/migrate.js';
import { administer, createDatabase } from './postgres.js';

export async function setup({ provide }) {
  const { name, url, drop } = await createDatabase();
  await migrate(url);
  // A database cannot be copied while anyone is connected to it.
  await administer(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
  provide('template', name);
  return drop;
}
