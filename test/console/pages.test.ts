import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { get } from 'node:http';
import { connect } from 'node:net';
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
    new Set(['image/svg+xml', 'text/css; charset=UTF-8', 'text/javascript; charset=UTF-8']),
  );
  for (const { headers } of assets) expect(headers.get('cache-control')).toContain('immutable');
});

const scriptOf = (page) =>
  readdirSync('dist/console/assets').find((name) => name.startsWith(page) && name.endsWith('.js'));

test.for([
  ['gzip, br', 'gzip'],
  ['gzip;q=0', null],
  ['identity', null],
])('a client that accepts "%s" gets the whole asset, encoded as %s', async ([accepted, encoding]) => {
  const { url } = await startSluice();
  const name = scriptOf('index');
  const response = await fetch(`${url}/assets/${name}`, {
    headers: { 'accept-encoding': accepted!, 'if-match': '"other"' },
  });
  expect(response.headers.get('content-encoding')).toBe(encoding);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': expect.stringMatching(/^text\/javascript; charset=utf-8$/i),
    'cache-control': 'public, max-age=31536000, immutable',
    'x-content-type-options': 'nosniff',
    vary: 'Accept-Encoding',
  });
  expect((await response.text()) === readFileSync(`dist/console/assets/${name}`, 'utf8')).toBe(true);
});

if (process.platform === 'linux') {
  test('a client that leaves with requests for assets unanswered leaves no file open', async () => {
    const { url } = await startSluice();
    const name = scriptOf('graphiql');
    const isScript = (descriptor) => {
      try {
        return readlinkSync(`/proc/self/fd/${descriptor}`).endsWith(name!);
      } catch {
        return false;
      }
    };
    const openFiles = () => readdirSync('/proc/self/fd').filter(isScript).length;
    const socket = connect(Number(new URL(url).port), '127.0.0.1');
    socket.write(`GET /assets/${name} HTTP/1.1\r\nHost: sluice\r\n\r\n`.repeat(5));
    await expect.poll(openFiles).toBeGreaterThan(0);
    socket.destroy();
    await expect.poll(openFiles).toBe(0);
  });
}

test('an address that is neither a page nor an asset is not found', async () => {
  const { url } = await startSluice();
  const paths = [
    '/api/events',
    '/sourcesx',
    '/assets/',
    '/assets/none.js',
    '/assets/..',
    '/assets/%',
    '/assets/../index.html',
    '/assets/..%2findex.html',
    '/assets/../../../package.json',
  ];
  for (const path of paths) expect([path, await statusOf(url, path)]).toEqual([path, 404]);
  expect((await fetch(`${url}/sources`, { method: 'POST' })).status).toBe(405);
});
