// A destination's address and headers, with its secrets filled in. Errors name a secret, and never quote its value.
import { unescape } from 'node:querystring';
import { InputError, type Path } from '../../model/errors.js';
import { webUrl } from '../../model/webUrl.js';
import type { OutboundRequest } from '../../network/contract.js';
import { HEADER_NAME, HEADER_VALUE, RESERVED_HEADER } from '../../network/headers.js';
import type { SenderContext } from './contract.js';

export const STORE_THE_ADDRESS =
  'Anyone who has this address can post to it. Store it as a secret, and name that in "urlSecret".';

export type Target = Pick<OutboundRequest, 'origin' | 'path' | 'headers'>;
type Secrets = Pick<SenderContext, 'secret'>;

/** Trimmed, since a secret that came from a file usually ends in a line break. */
export function requireSecret(secrets: Secrets, name: string): string {
  const value = secrets.secret(name)?.trim();
  if (!value) throw new InputError(`The secret "${name}" is not set.`);
  return value;
}

function headerValue(name: string, given: string | { secret: string; prefix?: string }, secrets: Secrets): string {
  const path: Path = ['headers', name];
  if (!HEADER_NAME.test(name)) throw new InputError('This is not a valid header name.', path);
  if (RESERVED_HEADER.test(name)) throw new InputError('Sluice sets this header itself. Remove it.', path);
  const value = typeof given === 'string' ? given : (given.prefix ?? '') + requireSecret(secrets, given.secret);
  if (HEADER_VALUE.test(value)) return value;
  const holder = typeof given === 'string' ? 'The value' : `The secret "${given.secret}" or its prefix`;
  throw new InputError(`${holder} has a line break or a character outside ASCII, which a header cannot hold.`, path);
}

export function resolveTarget(
  destination: {
    url?: string;
    urlSecret?: string;
    headers?: Record<string, string | { secret: string; prefix?: string }>;
  },
  secrets: Secrets,
): Target {
  const { urlSecret } = destination;
  const url = webUrl(urlSecret === undefined ? (destination.url ?? '') : requireSecret(secrets, urlSecret));
  if (!url) {
    const holder = urlSecret === undefined ? 'The url' : `The secret "${urlSecret}"`;
    throw new InputError(`${holder} must be an address that starts with https:// or http://.`);
  }
  const headers: Record<string, string> = { 'user-agent': 'Sluice' };
  if (url.username || url.password) {
    const credentials = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`);
    headers.authorization = `Basic ${credentials.toString('base64')}`;
  }
  for (const [name, given] of Object.entries(destination.headers ?? {})) {
    headers[name.toLowerCase()] = headerValue(name, given, secrets);
  }
  return { origin: url.origin, path: url.pathname + url.search, headers };
}
