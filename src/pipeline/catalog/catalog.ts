import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Worker } from '../../lib/worker.js';
import type { Principal, Role } from '../../model/access.js';
import type { Store } from '../../store/store.js';
import { listApiKeys, listSecrets, type ApiKey, type Secret } from '../../store/tables/access.js';
import { resourcesChangedAfter, type ResourceRow } from '../../store/tables/resources.js';
import { SEALED } from '../../store/tables/sealed.js';
import { readState } from '../../store/tables/state.js';
import { IntegrationIndex } from './integrationIndex.js';
import { Integration, Resource, ResourceIndex, Source, type Blueprint } from './resources.js';

export interface CatalogChange {
  sources: Source[];
  integrations: Integration[];
  /** A key or a secret changed. */
  access: boolean;
}

/** The whole configuration, in memory and compiled. It follows the store, reading only what has changed. */
export class Catalog extends EventEmitter<{ change: [CatalogChange] }> {
  readonly sources = new ResourceIndex<Source>();
  readonly integrations = new ResourceIndex<Integration>();
  readonly blueprints = new ResourceIndex<Blueprint>();
  readonly index = new IntegrationIndex();
  /** The configuration version that it reflects. */
  version = 0;
  /** The version at which keys or secrets last changed. */
  accessVersion = 0;
  readonly #store: Store;
  readonly #follower: Worker;
  #keys = new Map<string, Principal>();
  #keyIds = new Set<string>();
  #secrets = new Map<string, { sealed: string; value?: string }>();
  #noted: { version: number; secret: Secret } | undefined;
  #loading: Promise<void> | null = null;
  #nextLook: Promise<void> | null = null;

  constructor(store: Store, log: Logger) {
    super();
    this.setMaxListeners(Infinity);
    this.#store = store;
    this.#follower = new Worker('catalog', log, () => this.reach().then(() => null));
    store.writes.on('commit', ({ state }) => state.configVersion > this.version && this.#follower.wake());
  }

  /** Resolves when it is at least this new: by default, as new as the last commit known here. */
  async reach(version: number = this.#store.writes.state.configVersion): Promise<void> {
    while (this.version < version) await (this.#loading ??= this.#load().finally(() => (this.#loading = null)));
  }

  /** Also asks the database, for a change that another replica has only just made. */
  async sync(): Promise<void> {
    if (this.#store.shared) await (this.#nextLook ??= this.#look());
    await this.reach();
  }

  stop(): Promise<void> {
    return this.#follower.stop();
  }

  keyWithHash(hash: string): Principal | undefined {
    return this.#keys.get(hash);
  }

  hasKey(id: string): boolean {
    return this.#keyIds.has(id);
  }

  secret(name: string): string | undefined {
    const secret = this.#secrets.get(name);
    return secret && (secret.value ??= this.#store.vault.open(SEALED.secret.label(name), secret.sealed));
  }

  secretNames(): Set<string> {
    return new Set(this.#secrets.keys());
  }

  /** Says that this version, which has been committed, only stored this secret. That spares reading them all. */
  noteSecret(version: number, secret: Secret): void {
    this.#noted = { version, secret };
  }

  /** Requests that arrive together share one read. None joins a read that has begun, which could predate it. */
  async #look(): Promise<void> {
    await setImmediate();
    this.#nextLook = null;
    await this.#store.writes.refresh();
  }

  async #load(): Promise<void> {
    const { sql } = this.#store;
    const state = await readState(sql);
    if (!state) throw new Error('The database has lost its State row.');
    const rows = await resourcesChangedAfter(sql, this.version);
    const version = rows.reduce((latest, row) => Math.max(latest, row.version), state.configVersion);
    // Another change slipped in between the two reads. It may have been to keys, so those are read too.
    const access = state.accessVersion > this.accessVersion || version > state.configVersion;
    if (version === this.version + 1 && version === this.#noted?.version) {
      const { name, sealed } = this.#noted.secret;
      this.#secrets.set(name, { sealed });
    } else if (access) {
      const [keys, secrets] = await Promise.all([listApiKeys(sql), listSecrets(sql)]);
      this.#setAccess(keys, secrets);
    }
    if (access) this.accessVersion = version;
    const change: CatalogChange = { sources: [], integrations: [], access };
    for (const row of rows) this.#put(row, change);
    this.index.update(change.integrations);
    this.version = version;
    this.emit('change', change);
  }

  #setAccess(allKeys: ApiKey[], secrets: Secret[]): void {
    const keys = allKeys.filter(({ revokedAt }) => revokedAt === null);
    this.#keys = new Map(
      keys.map(({ hash, id, name, role, resourceId }) => [hash, { id, name, role: role as Role, resourceId }]),
    );
    this.#keyIds = new Set(keys.map(({ id }) => id));
    this.#secrets = new Map(secrets.map(({ name, sealed }) => [name, { sealed }]));
  }

  #put(row: ResourceRow, change: CatalogChange): void {
    const { vault } = this.#store;
    if (row.kind === 'source') {
      const source = new Source(row, vault);
      this.sources.put(source);
      change.sources.push(source);
    } else if (row.kind === 'integration') {
      const integration = new Integration(row, vault);
      this.integrations.put(integration);
      change.integrations.push(integration);
    } else {
      this.blueprints.put(new Resource(row, vault));
    }
  }
}
