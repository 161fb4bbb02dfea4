import { expect, test } from 'vitest';
import { http } from '../../../src/kinds/sources/http/kind.js';
import { startSluice } from '../../support/server.js';
import { deliver, SECRET, webhookOf } from './senders.js';

function read(provider, payload) {
  const request = { path: '', headers: {}, body: Buffer.from(JSON.stringify(payload)) };
  return http.receive.read(request, { provider }).events.map((event) => ({
    ...JSON.parse(event.payload.text),
    type: event.eventType,
    ...event.describe(event.payload),
  }));
}
const typesOf = (provider, payload) => read(provider, payload).map(({ type }) => type);

const project = { path_with_namespace: 'acme/app' };
const ISSUE = { iid: 7, title: 'Fix login', description: 'It fails', confidential: false };
const note = (username, text, attributes = {}, more = {}) => ({
  object_kind: 'note',
  event_type: 'note',
  user: { id: 1, username },
  project,
  object_attributes: { id: 3, note: text, description: text, noteable_type: 'Issue', action: 'create', ...attributes },
  issue: ISSUE,
  ...more,
});
const change = (kind, attributes, changes = {}, more = {}) => ({
  object_kind: kind,
  user: { username: 'ann' },
  project,
  object_attributes: { ...ISSUE, ...attributes },
  changes,
  ...more,
});
const [BUG, TASK] = [
  { id: 1, title: 'bug' },
  { id: 2, title: 'agent-task' },
];

const ann = { id: 'u1', type: 'user', name: 'Ann A', url: 'https://linear.app/acme/profiles/ann' };
const TICKET = { identifier: 'ENG-7', title: 'Fix login', state: { type: 'started' }, labels: [] };
const linear = (type, action, data, more = {}) => ({
  type,
  action,
  actor: ann,
  data,
  webhookTimestamp: Date.now(),
  ...more,
});
const update = (data, updatedFrom) => linear('Issue', 'update', { ...TICKET, ...data }, { updatedFrom });
const remark = (body, more = {}) => linear('Comment', 'create', { body, issue: TICKET }, more);

test.each([
  [
    change('issue', { action: 'open' }, {}, { labels: [TASK], assignees: [{ username: 'bob' }] }),
    'issue-created issue-labeled issue-assigned',
  ],
  [change('work_item', { action: 'reopen' }), 'issue-reopened'],
  [
    change('issue', { action: 'update' }, { labels: { previous: [BUG], current: [TASK] } }),
    'issue-unlabeled issue-labeled',
  ],
  [change('issue', { action: 'update' }, { weight: { previous: 1, current: 2 } }), 'issue-updated'],
  [change('merge_request', { action: 'merge' }), 'pr-merged'],
  [change('merge_request', { action: 'update', oldrev: 'abc' }), 'pr-synchronized'],
  [change('merge_request', { action: 'approved' }), 'pr-review-submitted'],
  [note('ann', 'x', { action: 'update' }), 'comment-edited'],
  [note('ann', 'x', { type: 'DiffNote' }, { issue: undefined, merge_request: ISSUE }), 'pr-review-comment'],
  [{ object_kind: 'tag_push', user_username: 'ann' }, 'tag_push'],
  [{ object_kind: 'issue', object_attributes: 3, changes: [], labels: [null], user: 'x' }, 'issue-updated'],
])('GitLab sample %# gives its types', (payload, types) => {
  expect(typesOf('gitlab', payload).join(' ')).toBe(types);
});

test("GitLab's fields are moved to Sluice's names, and leave no copy", () => {
  const [comment] = read(
    'gitlab',
    note('ann', '@fix.er_1, not `@a`, @acme/team or b@c.d.\n>>>\n@quoted\n>>>\nBye @bob.'),
  );
  expect(comment).toMatchObject({
    issueRef: 'acme/app#7',
    user: { login: 'ann' },
    comment: { user: { login: 'ann' } },
    issue: { number: 7, body: 'It fails' },
    mentions: ['fix.er_1', 'bob'],
  });
  expect(JSON.stringify({ ...comment, summary: '' }).match(/Bye/g)).toHaveLength(1);
  const edit = { description: { previous: '@a', current: '@a @b' } };
  expect(
    read('gitlab', change('merge_request', { action: 'update', target_branch: 'main' }, edit, { labels: [BUG] })),
  ).toMatchObject([
    {
      type: 'pr-updated',
      issueRef: 'acme/app!7',
      summary: 'PR updated by ann: Fix login',
      pull_request: { base: { ref: 'main' }, labels: [{ name: 'bug' }] },
      changes: { body: { from: '@a' } },
      mentions: ['b'],
    },
  ]);
});

test.each([
  [
    linear('Issue', 'create', { ...TICKET, labels: [{ id: 'l' }], assignee: ann }),
    'issue-created issue-labeled issue-assigned',
  ],
  [update({ labels: [{ id: 'new' }, { id: 'kept' }] }, { labelIds: ['kept', 'old'] }), 'issue-unlabeled issue-labeled'],
  [update({ state: { type: 'canceled' } }, { stateId: 's' }), 'issue-closed'],
  [update({}, { stateId: 's', completedAt: '2026-01-01' }), 'issue-reopened'],
  [update({ assignee: ann }, { stateId: 's' }), 'issue-updated'],
  [update({ delegate: ann }, { delegateId: null, description: null }), 'issue-updated issue-assigned'],
  [linear('Issue', 'remove', TICKET), 'issue-deleted'],
  [linear('Project', 'update', {}), 'Project.update'],
])('Linear sample %# gives its types', (payload, types) => {
  expect(typesOf('linear', payload).join(' ')).toBe(types);
});

test('Linear mentions by name or by profile, and a display name is never a login', () => {
  const text = '@zoë https://linear.app/acme/profiles/bob. [Cy C](https://linear.app/acme/profiles/cy) `@no`';
  expect(read('linear', remark(text))).toMatchObject([{ user: { login: 'ann' }, mentions: ['zoë', 'bob', 'cy'] }]);
  const outsider = { id: 'e1', type: 'externalUser', name: 'ann' };
  expect(read('linear', remark('x', { actor: outsider }))).toMatchObject([{ user: { login: 'e1' } }]);
});

async function withAgent(provider) {
  const sluice = await startSluice();
  await sluice.setSecret('hook', SECRET);
  const sources = [{ name: 'work', type: 'http', signingSecret: 'hook', configuration: { provider } }];
  const agent = (trusted) => ({
    name: 'agent',
    sources: ['work'],
    blueprint: 'ai-agent',
    parameters: { accounts: ['fixer'], trusted },
  });
  const { userErrors } = await sluice.query(
    'mutation ($yaml: String!) { applyConfig(input: { yaml: $yaml }) { userErrors { message } } }',
    { yaml: JSON.stringify({ sources, integrations: [agent([])] }) },
  );
  expect(userErrors[0].message).toContain('List people in "trusted"');
  await sluice.apply({ sources, integrations: [agent(['ann'])] });
  async function post(...payloads) {
    for (const payload of payloads) {
      const webhook = webhookOf(provider, { payload, id: crypto.randomUUID() });
      for (let times = 0; times < 2; times++) expect((await deliver(sluice, 'work', webhook)).status).toBe(200);
    }
  }
  const decided = async (type) => (await sluice.activity({ types: [type] })).length;
  return { sluice, post, decided };
}

test('a trusted GitLab mention wakes ai-agent, nothing private does, and closing the issue ends the run', async () => {
  const { sluice, post, decided } = await withAgent('gitlab');
  await post(
    note('ann', '@fixer secret', { internal: true }),
    note('ann', '@fixer secret', {}, { event_type: 'confidential_note' }),
    note('ann', '@fixer secret', {}, { issue: { ...ISSUE, confidential: true } }),
    change('issue', { action: 'open', description: '@fixer secret', confidential: true }),
    note('project_5_bot_4ffca233', '@fixer go'),
    note('ann', '/retest @fixer'),
    note('eve', '@fixer go'),
  );
  await expect.poll(() => decided('EVENT_ALLOWED')).toBe(1);
  expect([await decided('EVENT_PRE_FILTERED'), await sluice.deliveries()]).toEqual([6, []]);

  await post(note('ann', '@fixer go'));
  await expect.poll(() => sluice.deliveries()).toMatchObject([{ issueRef: 'acme/app#7' }]);
  await post(change('issue', { action: 'close' }));
  await expect.poll(() => sluice.deliveries()).toMatchObject([{ status: 'DISCARDED' }]);
});

test('each label of one GitLab change is stored once, and the right one wakes ai-agent', async () => {
  const { sluice, post } = await withAgent('gitlab');
  await post(change('issue', { action: 'update' }, { labels: { previous: [], current: [BUG, TASK] } }));
  expect((await sluice.events()).map(({ payload }) => payload.label.name)).toEqual(['bug', 'agent-task']);
  await expect.poll(() => sluice.deliveries()).toHaveLength(1);
});

test("a trusted Linear mention wakes ai-agent, an app's does not, and completing the issue ends the run", async () => {
  const { sluice, post, decided } = await withAgent('linear');
  await post(remark('@fixer go', { actor: { id: 'a', type: 'OauthClient', name: 'ann' } }), remark('@fixer go'));
  await expect.poll(() => sluice.deliveries()).toMatchObject([{ issueRef: 'ENG-7' }]);
  expect(await decided('EVENT_PRE_FILTERED')).toBe(1);
  await post(update({ state: { type: 'completed' } }, { stateId: 's' }));
  await expect.poll(() => sluice.deliveries()).toMatchObject([{ status: 'DISCARDED' }]);
});

test('a Linear label wakes ai-agent, and taking it off ends the run, although Linear then gives only its id', async () => {
  const [task, other] = ['agent-task', 'bug'].map((name) => ({ id: crypto.randomUUID(), name }));
  const { sluice, post, decided } = await withAgent('linear');
  await post(update({ labels: [task, other] }, { labelIds: [other.id] }));
  await post(update({ labels: [task] }, { labelIds: [task.id, other.id] }));
  await expect.poll(() => decided('EVENT_ALLOWED')).toBe(2);
  expect(await sluice.deliveries()).toMatchObject([{ status: 'PENDING' }]);
  await post(update({}, { labelIds: [task.id] }));
  await expect.poll(() => sluice.deliveries()).toMatchObject([{ status: 'DISCARDED' }]);
});

test.each([
  ['by its latest name', [], { id: 'l', name: 'renamed' }],
  ['by its id alone where names were removed', [{ remove: 'issue.labels.*.name' }], { id: 'l' }],
])('a label that is taken off a Linear issue is known %s', async (_, enrich, label) => {
  const sluice = await startSluice();
  const configure = (steps) =>
    sluice.apply({ sources: [{ name: 'work', type: 'http', configuration: { provider: 'linear' }, enrich: steps }] });
  await configure(enrich);
  for (const name of ['first', 'renamed']) await sluice.send('work', update({ labels: [{ id: 'l', name }] }, {}));
  await configure([]);
  await sluice.send('work', update({}, { labelIds: ['l', 'never seen'] }));
  expect((await sluice.events()).slice(2).map(({ payload }) => payload.label)).toEqual([label, { id: 'never seen' }]);
});

test("a source that becomes GitLab's gains the rule for what is private", async () => {
  const sluice = await startSluice();
  await sluice.createSource('work');
  const { eventSource } = await sluice.mutate(`mutation {
    updateEventSource(input: { sourceId: "work", configuration: { provider: "gitlab" } }) {
      eventSource { filters { exclude { pointer } } } userErrors { message }
    }
  }`);
  expect(eventSource.filters.exclude.slice(2)).toEqual([{ pointer: '/comment/body' }, { pointer: '/restricted' }]);
});
