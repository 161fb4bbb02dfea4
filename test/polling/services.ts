// The fakes behind one face, so that one suite serves every connector. Their clocks start two days ago.
import { onTestFinished } from 'vitest';
import { DAY } from '../../src/model/duration.js';
import { FakeGitHub } from '../fakes/github/server.js';
import { markOf, markOfEvent, startFakeJira } from '../fakes/jira/fakeJira.js';

const twoDaysAgo = () => Math.floor(Date.now() / 1000) * 1000 - 2 * DAY;

/** Which label, assignee, comment, review or commit a GitHub payload is about. */
const subjectIn = (payload) =>
  payload.label?.name ??
  (payload.action.endsWith('assigned') ? payload.assignee.login : null) ??
  (payload.comment ?? payload.review)?.id ??
  payload.after ??
  '';

export async function startGitHub(now = twoDaysAgo()) {
  const fake = await FakeGitHub.start();
  onTestFinished(() => fake.stop());
  Object.assign(fake, { now, quota: Infinity });
  const repository = fake.repository('acme/app');
  let taken = 0;
  return {
    fake,
    repository,
    sourceType: 'GITHUB',
    configuration: { owner: 'acme', name: 'app', baseUrl: fake.baseUrl },
    missing: { name: 'gone' },
    credential: fake.token,
    stream: 'acme/app',
    bot: 'renovate[bot]',
    open: (by = 'ann') => repository.openIssue(by),
    comment: (issue, text, by = 'ann') => issue.comment(by, text),
    label: (issue, name) => issue.label('ann', name),
    unlabel: (issue, name) => issue.unlabel('ann', name),
    close: (issue) => issue.close('ann'),
    /** Runs before each request for issues. */
    onRead: (action) => (fake.onQuery = () => void action()),
    failRead: () => fake.fail('500'),
    hangRead: () => fake.fail('hang'),
    limitRead: () => fake.fail('secondary-403'),
    /** Those since the last call, as each of `hooks` sends them. */
    webhooks: (secret, hooks = 1) =>
      fake.happenings
        .slice(taken, (taken = fake.happenings.length))
        .flatMap((each) => Array.from({ length: hooks }, (_, hook) => each.webhook({ hookId: hook + 1, secret }))),
    markOf: ({ eventType, issueRef, actor, payload }) => `${eventType} ${issueRef} ${actor} ${subjectIn(payload)}`,
    markOfEvent: ({ eventType, issueRef, payload }) =>
      `${eventType} ${issueRef} ${payload.user.login} ${subjectIn(payload)}`,
  };
}

export async function startJira(deployment = 'cloud', now = twoDaysAgo()) {
  const fake = await startFakeJira({ deployment, now });
  onTestFinished(() => fake.close());
  return {
    fake,
    sourceType: 'JIRA',
    configuration: fake.configuration,
    missing: { project: 'GONE' },
    credential: fake.credential,
    stream: 'PROJ',
    /** Data Center has no accounts for apps. */
    bot: deployment === 'cloud' ? 'ci-app' : null,
    open: (by = 'ann') => fake.createIssue({ by }),
    comment: (issue, text, by = 'ann') => fake.comment(issue, text, { by }),
    label: (issue, name) => fake.change(issue, { labels: [...issue.labels, name] }),
    unlabel: (issue, name) => fake.change(issue, { labels: issue.labels.filter((each) => each !== name) }),
    close: (issue) => fake.change(issue, { status: 'Done' }),
    onRead: (action) => (fake.onRequest = ({ path }) => path.includes('search') && action()),
    failRead: () => fake.failNext('server-error', /search/),
    hangRead: () => fake.failNext('hang', /search/),
    limitRead: () => fake.failNext('rate-limit', /search/),
    webhooks: (secret, hooks = 1) =>
      fake.takeWebhooks(secret).flatMap(({ headers, body }) =>
        Array.from({ length: hooks }, (_, hook) => {
          const id = `${headers['x-atlassian-webhook-identifier']}-${hook}`;
          return { body, headers: { ...headers, 'x-atlassian-webhook-identifier': id } };
        }),
      ),
    markOf,
    markOfEvent: ({ eventType, payload }) => markOfEvent(eventType, payload),
  };
}

export const SERVICES: [string, () => Promise<any>][] = [
  ['GitHub', () => startGitHub()],
  ['Jira Cloud', () => startJira()],
  ['Jira Data Center', () => startJira('data-center')],
];
