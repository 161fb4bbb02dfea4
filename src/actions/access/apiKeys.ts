import { randomUUID } from 'node:crypto';
import { hashToken, newToken, type Role } from '../../model/access.js';
import { InputError } from '../../model/errors.js';
import { storable } from '../../model/text.js';
import { configure } from '../../pipeline/catalog/configure.js';
import type { Services } from '../../pipeline/services.js';
import { listApiKeys, saveApiKey, type ApiKey } from '../../store/tables/access.js';
import { requireIntegration, requireSource } from '../lookup.js';

export interface KeyRequest {
  name: string;
  role: Role;
  sourceId?: string | null;
  integrationId?: string | null;
}

/** The admin token, and the server itself. */
const BUILT_IN_AUTHORS = ['admin', 'sluice'];

function scopeOf(services: Services, { role, sourceId, integrationId }: KeyRequest): number | null {
  if (sourceId != null && role !== 'ingest')
    throw new InputError('Only an ingest key can be tied to a source.', ['sourceId']);
  if ((integrationId != null) !== (role === 'consume')) {
    throw new InputError('A consume key, and no other, names the integration that it takes deliveries from.', [
      'integrationId',
    ]);
  }
  if (sourceId != null) return requireSource(services, sourceId).id;
  return integrationId == null ? null : requireIntegration(services, integrationId).id;
}

/** The token is returned here only: the store keeps its hash. */
export async function createApiKey(
  services: Services,
  author: string,
  request: KeyRequest,
): Promise<{ apiKey: ApiKey; token: string }> {
  const name = storable(request.name.trim());
  if (name === '' || name.length > 100) throw new InputError("A key's name has 1 to 100 characters.", ['name']);
  const token = newToken('sluice');
  const { role } = request;
  const apiKey: ApiKey = {
    id: randomUUID(),
    name,
    role,
    hash: hashToken(token),
    resourceId: null,
    createdAt: Date.now(),
    revokedAt: null,
  };
  await configure(services, { author }, async () => {
    // A name is all that a revision records of its author, so a revoked key keeps its own.
    const keys = await listApiKeys(services.store.sql);
    const taken = [...BUILT_IN_AUTHORS, ...keys.map((key) => key.name)];
    if (taken.some((other) => other.toLowerCase() === name.toLowerCase()))
      throw new InputError(`The name "${name}" is taken. The log tells keys apart by name, revoked ones too.`, [
        'name',
      ]);
    apiKey.resourceId = scopeOf(services, request);
    return { access: (sql) => saveApiKey(sql, apiKey) };
  });
  return { apiKey, token };
}

export async function revokeApiKey(services: Services, author: string, id: string): Promise<ApiKey> {
  const apiKey = (await listApiKeys(services.store.sql)).find((key) => key.id === id);
  if (!apiKey) throw new InputError('There is no key with this id.', ['apiKeyId']);
  if (apiKey.revokedAt !== null) return apiKey;
  const revoked = { ...apiKey, revokedAt: Date.now() };
  await configure(services, { author }, () => ({ access: (sql) => saveApiKey(sql, revoked) }));
  return revoked;
}
