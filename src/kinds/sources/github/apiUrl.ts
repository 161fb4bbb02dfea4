import { PollError } from '../contract.js';
import { pastedUrl } from '../settings.js';

export const GITHUB_COM_API = 'https://api.github.com';

/** The root of the REST API, from any address on the server. Octokit derives the GraphQL endpoint from it. */
export function apiUrlOf(baseUrl: string | undefined): string {
  const address = baseUrl?.trim();
  if (!address) return GITHUB_COM_API;
  const url = pastedUrl(address);
  if (!url) {
    throw new PollError('bad-settings', 'GitHub: baseUrl must be an address such as https://github.example.com.');
  }
  const host = url.host.replace(/^(?:api|www)\./, '');
  // GitHub's own clouds have the API on a host of its own.
  if (host === 'github.com' || host.endsWith('.ghe.com')) return `https://api.${host}`;
  const prefix = /^(.*)\/api(?:\/v3)?(?:\/graphql)?\/*$/.exec(url.pathname)?.[1] ?? '';
  return `${url.origin}${prefix}/api/v3`;
}
