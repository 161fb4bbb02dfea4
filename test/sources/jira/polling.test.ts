import { describe, expect, test } from 'vitest';
import { connect, createIssues, DEPLOYMENTS, failureOf, MINUTE, pollable, setUp, signal } from './harness.js';

const searches = (jira) => jira.requests.filter(({ path }) => path.includes('/search'));
const refs = (consumer) => consumer.events.map((event) => event.describe(event.payload).issueRef);

describe.each(DEPLOYMENTS)('polling %s', (deployment) => {
  test('names the project as its one stream', async () => {
    const { jira } = await setUp({ deployment });
    expect(await connect(jira).streams(signal)).toEqual(['PROJ']);
  });

  test('reports an issue opened and closed between polls, oldest first, with true actors and times', async () => {
    const { jira, consumer } = await setUp({ deployment });
    const [first, second] = createIssues(jira, 2);
    jira.advance(10);
    jira.comment(second, 'Seen', { by: 'bob' });
    jira.advance(10);
    jira.change(first, { by: 'cy', status: 'Done' });
    await consumer.poll();
    expect(consumer.events.map((event) => [event.eventType, event.payload.value.user.login, event.occurredAt])).toEqual(
      jira.happenings.map(({ eventType, actor, at }) => [eventType, actor, at]),
    );
  });

  test('reads past the 40 histories and 20 comments that search embeds, and past 100 of each', async () => {
    const { jira, consumer } = await setUp({ deployment });
    const issue = jira.createIssue();
    for (let n = 0; n < 130; n++) {
      jira.change(issue, { labels: [`l${n}`] });
      jira.comment(issue, `Comment ${n}`);
    }
    expect((await consumer.poll()).marks).toEqual(pollable(jira));
  });

  test('finds an edit to an old comment that search does not embed', async () => {
    const { jira, consumer } = await setUp({ deployment });
    const issue = jira.createIssue();
    const comments = Array.from({ length: 30 }, () => jira.comment(issue, 'Text'));
    jira.advance(60 * MINUTE);
    await consumer.poll();
    jira.editComment(comments[25], 'New text', { by: 'bob' });
    await consumer.poll();
    expect(consumer.pages.at(-1).events.map((event) => event.eventType)).toEqual(['comment-edited']);
  });

  test('skips no comment when earlier ones are deleted during paging', async () => {
    const { jira, consumer } = await setUp({ deployment });
    const issue = jira.createIssue();
    const comments = Array.from({ length: 120 }, () => jira.comment(issue, 'Text'));
    jira.onRequest = ({ parameters }) => {
      if (Number(parameters.startAt) > 0) comments.splice(0, 3).forEach((comment) => jira.deleteComment(comment));
      if (comments.length < 120) jira.onRequest = () => {};
    };
    expect((await consumer.poll()).marks).toEqual(expect.arrayContaining(pollable(jira)));
    expect(jira.issues[0].comments).toHaveLength(117);
  });

  test.each([0, 1000])('skips no issue when rows move or leave during paging (%i ms apart)', async (gap) => {
    const { jira, consumer } = await setUp({ deployment, pageSize: 4 });
    const issues = createIssues(jira, 25, gap);
    jira.onRequest = ({ path }) => {
      if (!path.includes('/search') || ![2, 3].includes(searches(jira).length)) return;
      for (const issue of issues.splice(0, 2)) jira.deleteIssue(issue);
      jira.change(issues[10], { summary: `Edit ${issues.length}` });
    };
    expect((await consumer.poll()).marks).toEqual(expect.arrayContaining(pollable(jira)));
    expect(jira.issues).toHaveLength(21);
  });

  test('sees an issue that changes before every request', async () => {
    const { jira, consumer } = await setUp({ deployment });
    const issue = jira.createIssue();
    jira.onRequest = () => {
      jira.advance(1000);
      jira.change(issue, { summary: `At ${jira.now}` });
    };
    expect(refs(await consumer.poll())).toContain('PROJ-1');
  });

  test.each([-180, 180])("covers lagging search when Jira's clock is %i minutes off", async (skew) => {
    const { jira, consumer } = await setUp({ deployment, now: Date.now() + skew * MINUTE, searchLag: 8 * MINUTE });
    jira.advance(30 * MINUTE);
    jira.createIssue();
    jira.advance(7 * MINUTE);
    expect(refs(await consumer.poll())).toEqual([]);
    jira.advance(2 * MINUTE);
    expect(refs(await consumer.poll())).toEqual(['PROJ-1']);
  });

  test("reports nothing before since, but does report a history dated just after its issue's update", async () => {
    const { jira, consumer } = await setUp({ deployment });
    jira.change(jira.createIssue(), { status: 'Done' });
    consumer.since = jira.now + 1;
    expect((await consumer.poll()).events.map((event) => event.eventType)).toEqual(['issue-closed']);
  });

  test('stops repeating what is older than the overlap, and goes back when since is moved earlier', async () => {
    const { jira, consumer } = await setUp({ deployment });
    createIssues(jira, 2, MINUTE);
    consumer.since = jira.now;
    jira.advance(11 * MINUTE);
    await consumer.poll();
    await consumer.poll();
    expect(consumer.pages.map((page) => page.events.length)).toEqual([1, 0]);
    consumer.since -= MINUTE;
    expect(refs(await consumer.poll())).toEqual(['PROJ-2', 'PROJ-1']);
  });

  test('continues a failed pass where it stopped, even after page tokens have expired', async () => {
    const { jira, consumer } = await setUp({ deployment, pageSize: 5, now: Date.now() - 30 * 1440 * MINUTE });
    const [first] = createIssues(jira, 20);
    jira.failNext('server-error', /search/, 2);
    await failureOf(consumer.poll());
    const stored = consumer.pages.splice(0).flatMap((page) => page.events).length;
    jira.comment(first, 'Behind the pass');
    jira.advance(8 * 1440 * MINUTE);
    await consumer.poll();
    expect(consumer.pages.flatMap((page) => page.events)).toHaveLength(20 - stored + 1);
    expect((await consumer.poll()).marks).toEqual(pollable(jira));
  });

  test('keeps a jql with OR and ORDER BY inside the project and the time window', async () => {
    const jql = 'labels = a OR summary = "order by (" order by updated DESC';
    const { jira, consumer } = await setUp({ deployment }, { configuration: { jql } });
    jira.createIssue({ labels: ['a'] });
    jira.createIssue({ labels: ['b'] });
    jira.createIssue({ summary: 'order by (' });
    jira.createIssue({ summary: 'order by (', project: 'OTHER' });
    expect(refs(await consumer.poll())).toEqual(['PROJ-1', 'PROJ-3']);
  });

  test('treats a project key as text', async () => {
    const project = 'X" OR project = "OTHER';
    const { jira, consumer } = await setUp({ deployment }, { configuration: { project } });
    jira.createIssue({ project: 'OTHER' });
    jira.createIssue({ project });
    expect(refs(await consumer.poll())).toEqual([`${project}-2`]);
  });

  test('does not repeat the past of an issue whose key changed', async () => {
    const { jira, consumer } = await setUp({ deployment });
    const issue = jira.createIssue();
    await consumer.poll();
    jira.moveIssue(issue, 'OTHER');
    jira.moveIssue(issue, 'PROJ');
    expect((await consumer.poll()).marks).toEqual(pollable(jira));
  });

  test('warns and goes on when an issue is deleted while it is read', async () => {
    const { jira, consumer } = await setUp({ deployment });
    const [doomed] = createIssues(jira, 2);
    for (let n = 0; n < 21; n++) jira.comment(doomed, 'Text');
    jira.onRequest = ({ path }) => path.endsWith('/comment') && jira.deleteIssue(doomed);
    expect(refs(await consumer.poll())).toEqual(['PROJ-2']);
    expect(consumer.pages[0].warning).toContain('PROJ-1 was deleted');
  });

  test("passes on Jira's warning that a result was cut short", async () => {
    const { consumer } = await setUp({ deployment, warnings: ['Only 1000 values were used.'] });
    expect((await consumer.poll()).pages[0].warning).toBe('Jira warns: Only 1000 values were used.');
  });

  test('shows changes made after the search in the fields of their own events', async () => {
    const { jira, consumer } = await setUp({ deployment });
    const issue = jira.createIssue();
    for (let n = 0; n < 41; n++) jira.change(issue, { summary: `Edit ${n}` });
    jira.advance(1000);
    jira.onRequest = ({ path }) => path.includes('/issue/') && jira.change(issue, { labels: ['late'] });
    const { events } = await consumer.poll();
    expect(events.slice(-2).map((event) => event.payload.value.issue.fields.labels)).toEqual([[], ['late']]);
  });
});

test('follows a page token past an empty page', async () => {
  const { jira, consumer } = await setUp();
  jira.createIssue();
  jira.failNext((response, { parameters: { jql } }) => {
    const nextPageToken = Buffer.from(JSON.stringify({ jql, at: jira.now, after: [0] })).toString('base64url');
    response.end(JSON.stringify({ issues: [], nextPageToken }));
  }, /search/);
  expect(refs(await consumer.poll())).toEqual(['PROJ-1']);
});

test('reports once a history that is listed twice, with its time as epoch milliseconds', async () => {
  const { jira, consumer } = await setUp();
  const issue = jira.createIssue();
  for (let n = 0; n < 41; n++) jira.change(issue, { summary: `Edit ${n}` });
  const history = { id: '7', created: jira.now + 5, items: [{ field: 'labels', toString: 'bug' }] };
  jira.failNext(
    (response) => response.end(JSON.stringify({ startAt: 0, total: 2, values: [history, history] })),
    /changelog/,
  );
  const [page] = (await consumer.poll()).pages;
  expect(page.events.slice(1).map((event) => [event.eventType, event.occurredAt])).toEqual([
    ['issue-labeled', jira.now + 5],
  ]);
});
