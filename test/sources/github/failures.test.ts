import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { PollError } from '../../../src/kinds/sources/contract.js';
import { apiUrlOf } from '../../../src/kinds/sources/github/apiUrl.js';
import { createGitHubConnector } from '../../../src/kinds/sources/github/connector.js';
import { prepare } from '../../fakes/github/execute.js';
import { MINUTE, setUp, signal, startGitHub } from './harness.js';

async function failureOf(promise): Promise<PollError> {
  const error = await promise.then(
    () => null,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(PollError);
  return error;
}

describe('a failed request', () => {
  test.each([
    ['500', 'unreachable', /answered 500/],
    ['502', 'unreachable', /answered 502/],
    ['504', 'unreachable', /answered 504/],
    ['partial', 'bad-response', /Resource limits/],
    ['truncated', 'bad-response', /no complete GraphQL answer/],
    ['html', 'bad-response', /no complete GraphQL answer/],
    ['reset', 'unreachable', /could not be reached/],
    ['forbidden', 'unauthorized', /Grant read access/],
    ['echo', 'bad-response', /Bad header: bearer …/],
  ] as const)('%s is a PollError without the token, and the next pass loses nothing', async (fault, kind, message) => {
    const { github, repository, source, stored, truth } = await setUp();
    repository.openPull('ann').review('bob', { comments: ['hm'] });
    for (const failing of ['Changes', 'Items', 'ReviewComments']) {
      github.onQuery = ({ operation }) => (operation === failing ? fault : undefined);
      const error = await failureOf(source.poll());
      expect(error).toMatchObject({ fault: kind, message: expect.stringMatching(message) });
      expect(inspect(error, { depth: null, showHidden: true })).not.toContain(github.token);
      expect(source.cursor).toBeNull();
    }
    github.onQuery = () => {};
    await source.poll();
    expect(stored()).toEqual(truth());
  });

  test.each(['500', '502', 'truncated', 'html', 'reset', 'forbidden', 'echo', 'rate-limited'] as const)(
    "%s on the look-up of a role fails the page, so that no event lacks its actor's permission",
    async (fault) => {
      const { github, repository, source } = await setUp();
      repository.openIssue('ann');
      github.onQuery = ({ operation }) => (operation === 'Permissions' ? fault : undefined);
      expect(inspect(await failureOf(source.poll()), { depth: null, showHidden: true })).not.toContain(github.token);
      expect(source.cursor).toBeNull();
    },
  );

  test('the search for the status comment fails, and does not go round, when a page leads to no other', async () => {
    const { github, repository, source } = await setUp();
    repository.openIssue('ann');
    github.onQuery = ({ operation }) => (operation === 'FindStatus' ? 'endless' : undefined);
    const error = await failureOf(source.connector.comments!.find('acme/app#1', '0'.repeat(12), signal));
    expect(error).toMatchObject({ fault: 'bad-response', message: expect.stringContaining('no new cursor') });
  });

  test('a classic token that lacks a scope is told which', async () => {
    const { github, source } = await setUp();
    github.onQuery = () => 'scopes';
    const error = await failureOf(source.poll());
    expect(error).toMatchObject({ fault: 'unauthorized', message: expect.stringContaining('the repo scope') });
  });

  test.each(['hang', 'stall'] as const)('%s times out', async (fault) => {
    const { github, source, connect } = await setUp();
    source.connector = connect({}, github.token, { requestTimeout: 100 });
    github.fail(fault);
    expect((await failureOf(source.poll())).message).toMatch(/timed out after 0.1 s/);
  });

  test("an abort ends the pass with the signal's reason", async () => {
    const { github, source } = await setUp();
    const controller = new AbortController();
    github.onQuery = () => {
      controller.abort(new Error('shutting down'));
      return 'hang';
    };
    const pages = source.connector.poll('acme/app', { cursor: null, since: 0, signal: controller.signal });
    await expect(pages[Symbol.asyncIterator]().next()).rejects.toThrow('shutting down');
  });

  test('a redirect is not followed', async () => {
    const { github, source } = await setUp();
    const other = await startGitHub();
    github.redirectTo = `${other.baseUrl}/api/graphql`;
    github.fail('redirect');
    expect((await failureOf(source.poll())).fault).toBe('bad-settings');
    expect(other.requests).toEqual([]);
  });

  test('pages shrink until GitHub can answer them', async () => {
    const { github, repository, source, stored, truth } = await setUp();
    for (let count = 0; count < 60; count++) repository.openPull('ann').comment('bob', 'hello');
    github.timeoutNodes = 500;
    await source.poll();
    expect(stored()).toEqual(truth());
  });

  test.each(['504', 'partial'] as const)('%s is asked again with half the page', async (fault) => {
    const { github, repository, source } = await setUp();
    repository.openIssue('ann');
    github.fail(fault);
    expect(await source.poll()).toHaveLength(1);
    expect(github.queries.slice(0, 2).map(({ variables }) => variables.size)).toEqual([50, 25]);
  });

  test('a long pass that runs out of points continues after a restart, where it stopped', async () => {
    const { github, repository, source, connect, stored, truth } = await setUp();
    for (let count = 0; count < 300; count++) repository.openIssue('ann');
    github.advance(60 * MINUTE);
    github.quota = 10;
    expect((await failureOf(source.poll())).fault).toBe('rate-limited');
    github.advance(60 * MINUTE);
    source.connector = connect();
    await source.poll();
    expect(stored()).toEqual(truth());
    expect(source.pages.flatMap(({ events }) => events)).toHaveLength(300);
  });
});

describe('rate limits', () => {
  test.each([
    ['rate-limited', 3601],
    ['rate-limit', 3601],
    ['secondary-200', 30],
    ['secondary-403', 30],
    ['secondary-429', 30],
    ['secondary-spent', 3601],
    ['secondary-bare', 60],
  ] as const)("%s means a wait of %i s on our clock, whatever GitHub's says", async (fault, seconds) => {
    const { github, source } = await setUp();
    github.advance(-300 * MINUTE);
    github.fail(fault);
    const before = Date.now();
    const error = await failureOf(source.poll());
    expect(error).toMatchObject({
      fault: 'rate-limited',
      message: expect.stringMatching(/rate limited until \d\d:\d\d/),
    });
    expect(error.retryAt).toBeGreaterThanOrEqual(before + seconds * 1000);
    expect(error.retryAt).toBeLessThanOrEqual(Date.now() + seconds * 1000);
    expect(github.queries).toHaveLength(1);
  });

  test('with no hint, the wait doubles', async () => {
    const { github, source } = await setUp();
    github.fail('secondary-bare', 'secondary-bare');
    const [first, second] = [await failureOf(source.poll()), await failureOf(source.poll())];
    expect(second.retryAt! - first.retryAt!).toBeGreaterThanOrEqual(MINUTE);
  });

  test('nothing is sent while beforeRequest refuses', async () => {
    const { github, source, connect } = await setUp();
    const limited = new PollError('rate-limited', 'Wait.', 1);
    const beforeRequest = () => {
      throw limited;
    };
    source.connector = connect({}, github.token, { beforeRequest });
    expect(await failureOf(source.poll())).toBe(limited);
    expect(github.requests).toEqual([]);
  });
});

describe('settings', () => {
  test("streams are one repository, a list, or all of an owner's", async () => {
    const { github, connect } = await setUp();
    expect(await connect().streams(signal)).toEqual(['acme/app']);
    expect(await connect({ name: ['a', 'b', 'a'] }).streams(signal)).toEqual(['acme/a', 'acme/b']);
    expect(github.points).toBe(0);
    for (let count = 0; count < 120; count++) github.repository(`acme/repo-${count}`);
    github.repository('other/app');
    expect(await connect({ name: undefined }).streams(signal)).toHaveLength(121);
  });

  test('a server with no rate limit still has its credential checked', async () => {
    const { github, connect } = await setUp();
    github.quota = Infinity;
    expect(await connect().streams(signal)).toEqual(['acme/app']);
    expect((await failureOf(connect({}, 'ghp_wrong').streams(signal))).fault).toBe('unauthorized');
  });

  test('a wrong token, owner or repository is named', async () => {
    const { github, source, connect } = await setUp();
    const messageOf = async (...args) => (await failureOf(connect(...args).streams(signal))).message;
    expect(await messageOf({}, 'ghp_wrong')).toMatch(/token rejected/);
    expect(await messageOf({}, 'two\nlines')).toMatch(/secret is not a token/);
    expect(await messageOf({ owner: 'nobody', name: undefined })).toMatch(/owner not found: nobody/);
    github.repositories.clear();
    expect(await failureOf(source.poll())).toMatchObject({
      fault: 'not-found',
      message: expect.stringMatching(/repository not found: acme\/app/),
    });
  });

  test.each(['/', '/api', '/api/v3/', '/api/graphql', '/acme/app'])('a baseUrl that ends in %s works', async (path) => {
    const { github, source, connect } = await setUp();
    source.connector = connect({ baseUrl: github.baseUrl + path }, `${github.token}\n`);
    await source.poll();
    expect(github.requests).toEqual(['POST /api/graphql']);
  });

  test.each([
    [undefined, 'https://api.github.com'],
    ['https://github.com/acme', 'https://api.github.com'],
    ['https://api.github.com/graphql', 'https://api.github.com'],
    ['https://acme.ghe.com', 'https://api.acme.ghe.com'],
    ['git.example.com', 'https://git.example.com/api/v3'],
    ['https://example.com/github/api/v3', 'https://example.com/github/api/v3'],
  ])('the API of %s is %s', (baseUrl, api) => {
    expect(apiUrlOf(baseUrl)).toBe(api);
  });
});

describe('a GitHub App', () => {
  test.each(['orgs', 'users'] as const)(
    'finds its installation among %s, keeps its token, and renews it',
    async (kind) => {
      const { github, repository, source, connect } = await setUp();
      const { appId, privateKey } = github.installApp('acme', kind);
      const tokens = () => github.requests.filter((route) => route.endsWith('access_tokens')).length;
      source.connector = connect({ appId }, privateKey);
      await source.poll();
      await source.poll();
      expect(tokens()).toBe(1);
      github.advance(120 * MINUTE);
      repository.openIssue('ann');
      expect(await source.poll()).toHaveLength(1);
      expect(tokens()).toBe(2);
    },
  );

  test('two servers with the same installation id each get their own token', async () => {
    const servers = [await startGitHub(), await startGitHub()];
    const connectors = servers.map((github) => {
      const { privateKey, ...ids } = github.installApp('acme');
      const options = { requestTimeout: 30_000, beforeRequest: () => {} };
      return createGitHubConnector(
        { owner: 'acme', name: 'app', baseUrl: github.baseUrl, ...ids },
        privateKey,
        options,
      );
    });
    await Promise.all(connectors.map((connector) => connector.streams(signal)));
    for (const { requests } of servers) {
      expect(requests).toEqual(['POST /api/v3/app/installations/42/access_tokens', 'GET /api/v3/rate_limit']);
    }
  });

  test('a bad key, a wrong id and a missing installation are named', async () => {
    const { github, connect } = await setUp();
    const { appId, privateKey } = github.installApp('acme');
    const messageOf = async (...args) => (await failureOf(connect(...args).streams(signal))).message;
    expect(await messageOf({ appId }, github.token)).toMatch(/PEM private key/);
    expect(await messageOf({ appId: 8 }, privateKey)).toMatch(/App credentials rejected/);
    expect(await messageOf({ appId, owner: 'other' }, privateKey)).toMatch(/installation not found/);
  });
});

test("the fake prices and refuses queries by GitHub's rules", async () => {
  const pulls = (reviews, comments) =>
    prepare(`{ repository(owner: "a", name: "b") { pullRequests(first: 100) { nodes {
      reviews(${reviews}) { nodes { comments(${comments}) { totalCount } } } } } } }`);
  const refusal = async (query) => (await query.run()).errors[0];
  expect(pulls('first: 20', 'first: 1').cost).toBe(21);
  expect(await refusal(pulls('first: 101', 'first: 1'))).toMatchObject({ type: 'EXCESSIVE_PAGINATION' });
  expect(await refusal(pulls('first: 100', 'first: 100'))).toMatchObject({ type: 'MAX_NODE_LIMIT_EXCEEDED' });
  expect((await refusal(pulls('first: 1, since: "x"', 'first: 1'))).message).toMatch(/Unknown argument "since"/);
});
