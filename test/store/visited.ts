import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { SqliteSql } from '../../src/store/sqlite/sql.js';
import { provider } from '../support/database.js';

/** The rows that SQLite visits, counted by views that stand in front of the tables. */
async function visitedInSqlite({ environment }, read) {
  const sqlite = new Sqlite(join(environment.SLUICE_DATA_DIR, 'sluice.db'));
  let rows = 0;
  sqlite.function('visit', (_id) => ++rows);
  const columns = { Event: 'id', Activity: 'id', Delivery: 'id', Word: 'block', Listing: 'block' };
  for (const [table, column] of Object.entries(columns))
    sqlite.exec(`CREATE TEMP VIEW "${table}" AS SELECT * FROM main."${table}" WHERE visit(${column})`);
  await read(new SqliteSql(sqlite));
  sqlite.close();
  return rows;
}

/** The most of several runs, because PostgreSQL may change its plan after the fifth. */
function visitedInPostgresql({ app }, read) {
  return app.store.writes.run(async ({ sql }) => {
    const statement = `SELECT sum(pg_stat_get_xact_tuples_returned(oid)) AS n FROM pg_class
      WHERE relnamespace = 'public'::regnamespace`;
    const soFar = async () => (await sql.all(statement))[0].n;
    const runs: number[] = [];
    for (let before = await soFar(); runs.length < 8; before += runs.at(-1)) {
      await read(sql);
      runs.push((await soFar()) - before);
    }
    return Math.max(...runs);
  });
}

export const visited = provider === 'sqlite' ? visitedInSqlite : visitedInPostgresql;
