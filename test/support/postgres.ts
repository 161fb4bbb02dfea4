import { randomUUID } from 'node:crypto';
import pg from 'pg';

export async function administer(statement) {
  const client = new pg.Client({ connectionString: process.env.TEST_DATABASE_URL });
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

export async function createDatabase(template = 'DEFAULT') {
  const name = `sluice_test_${randomUUID().slice(0, 8)}`;
  await administer(`CREATE DATABASE ${name} TEMPLATE ${template}`);
  const url = new URL(process.env.TEST_DATABASE_URL!);
  url.pathname = name;
  return { name, url: url.href, drop: () => administer(`DROP DATABASE ${name} WITH (FORCE)`) };
}
