// Made-up activity on a made-up repository, in the shape of GitHub's webhooks.
import type { JsonObject } from '../../model/json/json.js';

export interface Webhook {
  /** As in `X-GitHub-Event`. */
  event: string;
  payload: JsonObject;
}

const repository = { id: 1, name: 'lighthouse', full_name: 'harbour/lighthouse', owner: { login: 'harbour' } };
const PEOPLE = ['mira', 'tomas', 'keiko', 'adebayo'];
const BUGS = ['The lamp flickers after a restart', 'Tide table is an hour off', 'Fog horn ignores quiet hours'];
const REMARKS = ['I can reproduce this on main.', 'Could you add a test?', 'Thanks, that fixed it for me.'];
const LIBRARIES = ['compass', 'sextant', 'barometer'];

let lastId = 100;

function account(login: string): JsonObject {
  return { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' };
}

export function text(author: string, body: string): JsonObject {
  const now = new Date().toISOString();
  return { id: ++lastId, user: account(author), body, created_at: now, updated_at: now };
}

export function item(number: number, author: string, title: string): JsonObject {
  return { ...text(author, ''), number, title, state: 'open', labels: [] };
}

export function webhook(event: string, action: string, sender: string, fields: JsonObject): Webhook {
  return { event, payload: { action, ...fields, repository, sender: account(sender) } };
}

function pick(choices: readonly string[], round: number): string {
  return choices[round % choices.length] ?? '';
}

/** One round of work. The first three open the demo: a bot's pull request, a slash command, and a person's comment. */
function round(count: number): (() => Webhook)[] {
  const [person, other] = [pick(PEOPLE, count), pick(PEOPLE, count + 1)];
  const bump = `Bump ${pick(LIBRARIES, count)} to 2.${count + 1}.0`;
  const pull = { ...item(2 * count + 41, 'dependabot[bot]', bump), base: { ref: 'main' }, head: { ref: 'bump' } };
  const issue = item(2 * count + 42, other, pick(BUGS, count));
  const comment = (on: JsonObject, by: string, body: string): Webhook =>
    webhook('issue_comment', 'created', by, { issue: on, comment: text(by, body) });
  const onPull = { ...pull, pull_request: {} };
  const label = { name: 'bug' };
  return [
    () => webhook('pull_request', 'opened', 'dependabot[bot]', { pull_request: pull }),
    () => comment(onPull, person, '/retest'),
    () => comment(onPull, other, 'This changes how bearings are rounded. Can we hold it until Monday?'),
    () => webhook('issues', 'opened', other, { issue }),
    () => comment(issue, 'triage-helper[bot]', 'Thank you for the report. Someone will look soon.'),
    () => webhook('issues', 'labeled', person, { issue: { ...issue, labels: [label] }, label }),
    () => comment(issue, person, pick(REMARKS, count)),
    () => comment(onPull, 'coverage[bot]', 'Coverage is unchanged.'),
    () => comment(onPull, other, '/approve'),
    () => webhook('pull_request', 'closed', person, { pull_request: { ...pull, state: 'closed', merged: true } }),
  ];
}

export const OPENING_LENGTH = 3;

export function* sampleActivity(): Generator<Webhook> {
  for (let count = 0; ; count++) for (const make of round(count)) yield make();
}
