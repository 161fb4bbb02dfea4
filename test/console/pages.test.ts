import { once } from 'node:events';
import { get } from 'node:http';
import { expect, test } from 'vitest';
import { startSluice } from '../support/server.js';

/** Sends the path as it is written, which `fetch` would not. */
async function statusOf(url, path) {
  const [response] = await once(get(url, { path }), 'response');
  return response.resume().statusCode;
}

test('each page has a strict policy with a fresh nonce, and its assets are typed and cached for long', async () => {
  const { url } = await startSluice();
  const [home, deep] = await Promise.all([fetch(url), fetch(`${url}/sources/site.js/filters`)]);
  const policy = deep.headers.get('content-security-policy')!;
  expect(policy).toContain("default-src 'self'");
  expect(policy).not.toContain('unsafe');
  expect(policy).not.toBe(home.headers.get('content-security-policy'));
  const html = await deep.text();
  expect(html).toContain(`nonce="${/'nonce-(.+?)'/.exec(policy)![1]}"`);

  const assets = await Promise.all(
    html.match(/\/assets\/[^"]+/g)!.map((path) => fetch(url + path, { method: 'HEAD' })),
  );
  expect(new Set(assets.map(({ headers }) => headers.get('content-type')))).toEqual(
    new Set(['image/svg+xml', 'text/css; charset=utf-8', 'text/javascript; charset=utf-8']),
  );
  for (const { headers } of assets) expect(headers.get('cache-control')).toContain('immutable');
});

test('an address that is neither a page nor an asset is not found', async () => {
  const { url } = await startSluice();
  const paths = [
    '/api/events',
    '/sourcesx',
    '/assets/',
    '/assets/none.js',
    '/assets/../index.html',
    '/assets/..%2findex.html',
    '/assets/../../../package.json',
  ];
  for (const path of paths) expect([path, await statusOf(url, path)]).toEqual([path, 404]);
  expect((await fetch(`${url}/sources`, { method: 'POST' })).status).toBe(405);
});
