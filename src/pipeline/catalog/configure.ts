import pLimit, { type LimitFunction } from 'p-limit';
import { newSigningKey } from '../../kinds/destinations/signing.js';
import { oncePer } from '../../lib/maps.js';
import { Yielder } from '../../lib/yielder.js';
import { newToken } from '../../model/access.js';
import { stringifyJson } from '../../model/json/json.js';
import type { Reader, Writer } from '../../store/database.js';
import type { Secret } from '../../store/tables/access.js';
import { saveResources, type Authorship, type ResourceRow } from '../../store/tables/resources.js';
import { SEALED } from '../../store/tables/sealed.js';
import type { Services } from '../services.js';
import type { Catalog } from './catalog.js';
import type { Definitions, ResourceKind } from './resources.js';

/** Creates or changes the resource of this kind and name. A null definition deletes it, and one of another name renames it. */
export type Edit = {
  [Kind in ResourceKind]: { kind: Kind; name: string; definition: Definitions[Kind] | null; ownSecret?: string };
}[ResourceKind];

export interface ConfigChange {
  edits?: Edit[];
  /** Runs in the commit, and throws to refuse it. For what can change without the configuration changing. */
  check?: (sql: Reader) => Promise<unknown>;
  /** A write to keys or secrets. */
  access?: (sql: Writer) => Promise<unknown>;
  /** What `access` stores, if that is one secret. */
  secret?: Secret;
}

type Plan = () => ConfigChange | Promise<ConfigChange>;

class Overtaken extends Error {}

const turnsOf = oncePer<Catalog, LimitFunction>(() => pLimit(1));

/**
 * The only way to change the configuration: all of the change or none, under one new version. `plan` looks at the
 * catalog and says what to do, or throws. If another replica changes something first, `plan` is asked again, so what
 * it checked still holds at commit. The catalog shows the change by the time this resolves.
 */
export function configure(services: Services, authorship: Authorship, plan: Plan): Promise<void> {
  const inTurn = turnsOf(services.catalog);
  return inTurn(planAndCommit, services, authorship, plan);
}

async function planAndCommit(services: Services, authorship: Authorship, plan: Plan): Promise<void> {
  const { store, catalog } = services;
  await catalog.sync();
  const plannedAt = catalog.version;
  const { edits = [], check, access, secret } = await plan();
  // Before the commit and with breaks, since every other write waits for that. The version's check covers the new ids.
  let { lastResource } = store.writes.state;
  const version = plannedAt + 1;
  const rows: ResourceRow[] = [];
  const revised = new Set<ResourceRow>();
  const yielder = new Yielder();
  for (const edit of edits) {
    if (yielder.isDue) await yielder.pause();
    const current = catalog[`${edit.kind}s`].named(edit.name)?.row;
    const text = edit.definition && stringifyJson(edit.definition);
    if (text === (current?.definition ?? null) && edit.ownSecret === undefined) continue;
    const row = { ...(current ?? newRow(services, edit, ++lastResource)), version };
    if (edit.ownSecret) row.ownSecret = store.vault.seal(SEALED.ownSecret.label(row.id), edit.ownSecret);
    row.name = edit.definition?.name ?? null;
    if (text !== null && text !== row.definition)
      revised.add(Object.assign(row, { definition: text, revision: row.revision + 1 }));
    rows.push(row);
  }
  if (rows.length === 0 && !access) return;

  try {
    await store.writes.runAlone(async (tx) => {
      if (++tx.state.configVersion !== version) throw new Overtaken();
      await check?.(tx.sql);
      tx.state.lastResource = lastResource;
      await saveResources(tx, rows, revised, authorship);
      if (access) tx.state.accessVersion = version;
      await access?.(tx.sql);
    });
  } catch (error) {
    if (error instanceof Overtaken) return planAndCommit(services, authorship, plan);
    throw error;
  }
  if (secret) catalog.noteSecret(version, secret);
  await catalog.reach();
}

export function newOwnSecret(kind: ResourceKind): string {
  return kind === 'source' ? newToken('whs') : newSigningKey();
}

function newRow({ store }: Services, { kind, name }: Edit, id: number): ResourceRow {
  const ownSecret = store.vault.seal(SEALED.ownSecret.label(id), newOwnSecret(kind));
  const createdAt = store.writes.now();
  return { id, kind, name, revision: 0, version: 0, definition: '', ownSecret, createdAt, hasBareIds: 0 };
}
