// Everything that is stored encrypted. A change of the secret key goes by this list.
import type { Writer } from '../database.js';
import type { Vault } from '../vault.js';

interface SealedColumn {
  table: string;
  column: string;
  /** The columns that find a row. */
  key: [string, ...string[]];
  /** From the first of them. */
  label: (id: string | number) => string;
}

export const SEALED = {
  keyCheck: { table: 'State', column: 'keyCheck', key: ['installation'], label: () => 'key check' },
  secret: { table: 'Secret', column: 'sealed', key: ['name'], label: (name) => `secret ${name}` },
  ownSecret: { table: 'Resource', column: 'ownSecret', key: ['id'], label: (id) => `resource ${id}` },
  reply: { table: 'Reply', column: 'sealed', key: ['deliveryId'], label: (id) => `reply ${id}` },
  webhook: {
    table: 'WaitingWebhook',
    column: 'request',
    key: ['sourceId', 'position'],
    label: (id) => `webhook ${id}`,
  },
  erasure: { table: 'Erasure', column: 'progress', key: ['id'], label: (id) => `erasure ${id}` },
} satisfies Record<string, SealedColumn>;

/** Few, since a waiting webhook may be large. */
const ROWS_AT_ONCE = 20;

async function resealColumn(sql: Writer, vault: Vault, { table, column, key, label }: SealedColumn): Promise<void> {
  const [names, marks] = [key.map((name) => `"${name}"`).join(), key.map(() => '?').join()];
  type Row = Record<string, string | number> & { sealed: string };
  for (let last: (string | number)[] = []; ;) {
    const after = last.length > 0 ? `AND (${names}) > (${marks})` : '';
    const rows = await sql.all<Row>(
      `SELECT ${names}, "${column}" AS sealed FROM "${table}" WHERE "${column}" IS NOT NULL ${after}
       ORDER BY ${names} LIMIT ${ROWS_AT_ONCE}`,
      ...last,
    );
    for (const row of rows) {
      last = key.map((name) => row[name]!);
      const sealed = vault.reseal(label(last[0]!), row.sealed);
      if (sealed) await sql.run(`UPDATE "${table}" SET "${column}" = ? WHERE (${names}) = (${marks})`, sealed, ...last);
    }
    if (rows.length < ROWS_AT_ONCE) return;
  }
}

/** Moves all that the previous key encrypted to the present one. */
export async function resealAll(sql: Writer, vault: Vault): Promise<void> {
  for (const column of Object.values(SEALED)) await resealColumn(sql, vault, column);
  // The new version fails any commit that a replica with the previous key has under way.
  await sql.run('UPDATE "State" SET commits = commits + 1, "configVersion" = "configVersion" + 1');
}
