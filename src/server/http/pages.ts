// The console's and GraphiQL's built files.
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { nothingHere, requireMethod } from './http.js';

const BUILT = join(import.meta.dirname, '../../../dist/console');
const ASSETS = '/assets/';

/** The addresses that the console's router knows. Any other gets a 404, so that a mistyped API call is no success. */
const CONSOLE_PAGE = /^\/(?:$|(?:activity|events|sources|integrations|new|secrets|keys|erasures)(?:\/|$))/;

const BASE_POLICY =
  "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const POLICIES = {
  'index.html': (nonce: string) => `${BASE_POLICY}; style-src 'self' 'nonce-${nonce}'`,
  // Its editor writes style attributes, embeds its fonts and icons, and starts workers from blobs.
  'graphiql.html': () =>
    `${BASE_POLICY}; style-src 'unsafe-inline'; font-src data:; img-src 'self' data:; script-src 'self' blob:`,
};

export async function sendPage(response: ServerResponse, file: keyof typeof POLICIES, prefix: string): Promise<void> {
  const nonce = randomBytes(16).toString('base64');
  const html = await readFile(join(BUILT, file), 'utf8');
  response.writeHead(200, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': POLICIES[file](nonce),
    'cache-control': 'no-store',
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'x-frame-options': 'DENY',
  });
  response.end(html.replaceAll('CSP_NONCE', nonce).replaceAll(`".${ASSETS}`, () => `"${prefix}${ASSETS}`));
}

export async function handlePage(
  request: IncomingMessage,
  response: ServerResponse,
  path: string,
  prefix: string,
): Promise<void> {
  const isAsset = path.startsWith(ASSETS);
  if (!isAsset && !CONSOLE_PAGE.test(path)) throw nothingHere();
  requireMethod(request, 'GET', 'HEAD');
  if (!isAsset) return sendPage(response, 'index.html', prefix);
  // Its tables of types take memory, which a server that nobody looks at need not spend.
  const { sendAsset } = await import('./assets.js');
  return sendAsset(request, response, path.slice(ASSETS.length));
}
