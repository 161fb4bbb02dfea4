import type { IncomingMessage } from 'node:http';
import { hashToken, type Principal } from '../model/access.js';
import type { Catalog } from '../pipeline/catalog.js';
import { HttpError } from './http.js';

const ADMIN: Principal = { id: 'admin', name: 'admin', role: 'admin', resourceId: null };

export const NEEDS_KEY = 'Send a valid key as "Authorization: Bearer <key>". `sluice token` prints the admin token.';

/** The token in an Authorization header. Segment's SDKs send theirs as the user name of Basic authentication. */
export function tokenIn(authorization: unknown): string | null {
  if (typeof authorization !== 'string') return null;
  const [, scheme = '', credentials = ''] = /^(?:(bearer|basic) +)?(.*)$/i.exec(authorization.trim()) ?? [];
  if (scheme.toLowerCase() !== 'basic') return credentials || null;
  return Buffer.from(credentials, 'base64').toString().split(':')[0] || null;
}

export class Authenticator {
  readonly #catalog: Catalog;
  readonly #adminHash: string;

  constructor(catalog: Catalog, adminToken: string) {
    this.#catalog = catalog;
    this.#adminHash = hashToken(adminToken);
  }

  /** From memory. Hashes are compared, so the time taken tells nothing about a token. */
  known(token: string): Principal | undefined {
    const hash = hashToken(token);
    return hash === this.#adminHash ? ADMIN : this.#catalog.keyWithHash(hash);
  }

  /** Also finds a key that another replica has only just made. */
  async find(token: string | null): Promise<Principal | undefined> {
    if (token === null) return undefined;
    return this.known(token) ?? this.#catalog.sync().then(() => this.known(token));
  }

  async require({ headers }: IncomingMessage): Promise<Principal> {
    const principal = await this.find(tokenIn(headers.authorization));
    if (!principal) throw new HttpError(401, NEEDS_KEY, { 'www-authenticate': 'Bearer' });
    return principal;
  }

  isRevoked(keyId: string): boolean {
    return keyId !== ADMIN.id && !this.#catalog.hasKey(keyId);
  }
}
