import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MINUTE } from '../../src/model/duration.js';
import { actAtRandom, seededRandom } from '../fakes/github/randomHistory.js';
import { QUICK_FAULTS } from '../fakes/jira/fakeJira.js';
import { EditPolledFiltersDocument } from '../generated/graphql.js';
import { provider } from '../support/database.js';
import { openIssues, setUp, sorted } from './rig.js';
import { SERVICES } from './services.js';

const GITHUB_FAULTS = ['500', '502', '504', 'partial', 'truncated', 'html', 'reset'];
const TEXTS = ['Looks good', '/retest', 'One more thing'];
/** More can be asked for, to search further than a routine run does. */
const RUNS = Number(process.env.TEST_HISTORIES ?? 1);

function actOnJira(jira, pick) {
  const by = pick(['ann', 'bob', 'ci-app']);
  const issue = pick(pick([jira.issues, jira.issues.slice(-3)]));
  const comment = pick(issue?.comments ?? []);
  const actions = [
    () => jira.createIssue({ by }),
    issue && (() => jira.comment(issue, pick(TEXTS), { by, restricted: pick([null, null, 'role']) })),
    issue && (() => jira.change(issue, { by, labels: pick([[], ['bug'], ['bug', 'agent']]) })),
    issue && (() => jira.change(issue, { by, status: pick(['To Do', 'In Progress', 'Done']) })),
    issue && (() => jira.change(issue, { by, assignee: pick([null, 'ann', 'bob']), summary: pick(TEXTS) })),
    // By its author: a poll credits no one with what two people wrote, so its verdict may differ from the webhook's.
    comment && (() => jira.editComment(comment, comment.text, { by: comment.author })),
  ];
  pick(actions.filter(Boolean))();
}

function chanceOf({ sourceType, fake, repository }, seed) {
  const random = seededRandom(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const act = (count) => {
    for (let done = 0; done < count; done++) {
      if (sourceType === 'GITHUB') actAtRandom(repository, random);
      else actOnJira(fake, pick);
      fake.advance(pick([0, 0, 0, 400, 1000, 20_000]));
    }
  };
  return { random, pick, act };
}

/** What `these` has more often than `others`. */
function surplus(these, others) {
  const room = new Map();
  for (const mark of others) room.set(mark, (room.get(mark) ?? 0) + 1);
  return these.filter((mark) => room.set(mark, (room.get(mark) ?? 0) - 1).get(mark) < 0);
}

const payloadRule = (pointer, pattern) => ({ type: 'PAYLOAD', pointer, pattern });
/** A webhook has these fields only through a look-up. */
const LOOKED_UP = {
  exclude: [payloadRule('/user/permission', 'admin'), payloadRule('/issue/fields/creator/displayName', 'BOB')],
};

/** Each event with the rule that blocked it, but for those whose actor is a guess. */
async function verdictsOf(rig, source) {
  const matched = new Map<string, string>(
    (await rig.decisions(source)).map(({ event, matchedRule }) => [event.id, matchedRule]),
  );
  const events = (await rig.events(source)).filter(({ payload }) => !payload.user.inferred);
  return sorted(events.map((event) => `${rig.service.markOfEvent(event)} ${event.issueRef}: ${matched.get(event.id)}`));
}

/** While nothing happens, a poll that finds nothing costs two points at most. Late changes are found on the way. */
async function idle({ fake, poll }, source, passes) {
  for (let pass = 0; pass < passes; pass++) {
    const before = fake.points;
    const { succeeded, eventsIngested } = await poll(source);
    expect(succeeded).toBe(true);
    if (pass > 0 && eventsIngested === 0) expect(fake.points - before).toBeLessThanOrEqual(2);
  }
}

async function play(start, seed) {
  const rig = await setUp(start(), { filters: LOOKED_UP });
  const { service, fake, secret } = rig;
  const { random, pick, act } = chanceOf(service, seed);
  const isGitHub = service.sourceType === 'GITHUB';
  // It gets no webhooks, which could hide a loss by polling.
  await rig.addSource('polled', { filters: LOOKED_UP });
  if (isGitHub) service.repository.collaborators = { ann: 'ADMIN', bob: 'READ' };
  if (isGitHub) fake.lag = { list: pick([20_000, 90_000]), timeline: pick([0, 200_000]) };
  else Object.assign(fake, { searchLag: pick([2000, 9 * MINUTE]), pageSize: pick([15, 50]) });

  const fails = () => {
    if (random() < 0.3) act(2);
    return random() < 0.08;
  };
  /** `isFailing` is asked before each request. */
  const disturb = (isFailing) => {
    // To a look-up, a 404 would say that the issue is gone.
    const jiraFault = (path) => pick(QUICK_FAULTS.filter((name) => name !== 'not-found' || !/issue\/\d+$/.test(path)));
    if (isGitHub) fake.onQuery = () => (isFailing() ? pick(GITHUB_FAULTS) : undefined);
    else fake.onRequest = ({ path }) => isFailing() && fake.failNext(jiraFault(path));
  };
  const waiting = async () => (await rig.health()).waitingWebhooks;
  const calm = async () => {
    disturb(() => false);
    await expect.poll(waiting).toBe(0);
  };
  let late: unknown[] = [];
  const deliverSome = async (isDown) => {
    const sent = service.webhooks(secret, 2).filter(() => random() < 0.3);
    const due = [...sent.filter(() => random() < 0.8), ...late];
    late = sent.filter(() => random() < 0.3);
    disturb(() => isDown);
    while (due.length > 0) await Promise.all(due.splice(0, 20).map((webhook) => rig.deliver([webhook])));
  };

  openIssues(service, 200);
  let [failures, waited] = [0, 0];
  for (let round = 0; round < 10; round++) {
    // After a restart no permission is cached, so an outage then fails the look-ups.
    const isDown = round % 4 === 1;
    act(isDown ? 90 : pick([0, 5, 30, 90]));
    await deliverSome(isDown);
    waited += await waiting();
    if (isDown && random() < 0.5) await rig.restart();
    fake.advance(pick([0, 0, MINUTE, 20 * MINUTE]));
    disturb(fails);
    for (const source of ['main', 'polled']) if (!(await rig.poll(source)).succeeded) failures++;
    if (isGitHub && round % 3 === 2) await calm().then(() => idle(rig, 'polled', 4));
    if (round % 4 === 0) await rig.restart();
  }
  await deliverSome(false);
  await calm();
  for (const wait of [0, 10 * MINUTE]) {
    fake.advance(wait);
    for (const source of ['main', 'polled']) expect(await rig.poll(source)).toMatchObject({ succeeded: true });
  }
  if (isGitHub) await idle(rig, 'polled', 12);
  for (let pass = 0; isGitHub && pass < 12; pass++) await rig.poll('main');

  expect(failures).toBeGreaterThan(0);
  const visible = fake.happenings.filter(({ pollable }) => pollable).map(service.markOf);
  for (const source of ['main', 'polled']) {
    // Polling can only guess who made an ordinary push, and says so.
    const events = (await rig.events(source)).map((event) => {
      const push =
        event.payload.user.inferred && fake.happenings.find((each) => each.payload.after === event.payload.after);
      return push ? service.markOf(push) : service.markOfEvent(event);
    });
    const faults = { lost: surplus(visible, events), invented: surplus(events, rig.truth()) };
    expect(faults, source).toEqual({ lost: [], invented: [] });
  }
  // The sources need not hold the same events: one may catch an edit that is overwritten before the other looks.
  const verdicts = new Set([...(await verdictsOf(rig, 'polled')), ...(await verdictsOf(rig, 'main'))]);
  const judged = [...verdicts].map((line) => line.split(': '));
  const marks = judged.map(([mark]) => mark);
  expect(surplus(marks, [...new Set(marks)]), 'judged in two ways').toEqual([]);
  expect(new Set(judged.map(([, rule]) => rule)).size).toBe(2);
  expect(waited).toBeGreaterThan(0);
  await rig.sluice.close();
}

test.each(SERVICES)(
  'in a random history on %s, each happening that polling can see is stored once with one verdict, and none is invented',
  (_, start) =>
    fc.assert(
      fc.asyncProperty(fc.noBias(fc.nat()), (seed) => play(start, seed)),
      { seed: 1, numRuns: RUNS, endOnFailure: true },
    ),
  RUNS * 120_000,
);

const RULES = [
  payloadRule('/comment/body', '/*'),
  payloadRule('/comment/restricted', 'true'),
  payloadRule('/comment/user/login', '*[bot]'),
  payloadRule('/user/login', '*[bot]'),
  payloadRule('/mentions/*', 'agent'),
  payloadRule('/label/name', 'agent'),
  payloadRule('/assignee/login', 'bob'),
  payloadRule('/review/state', 'approved'),
  payloadRule('/status/to/name', 'Done'),
  payloadRule('/user/permission', 'admin'),
  { type: 'LABEL', pattern: 'bug' },
  { type: 'BRANCH', pattern: 'main' },
];

// The database is only a means here.
if (provider === 'sqlite')
  test.each(SERVICES)(
    'rules give one verdict on the polled and the delivered form of each type on %s',
    async (_, start) => {
      const rig = await setUp(start());
      const { service, fake } = rig;
      const { act } = chanceOf(service, 7);
      const isGitHub = service.sourceType === 'GITHUB';
      if (isGitHub) service.repository.collaborators = { ann: 'ADMIN', bob: 'READ' };
      await rig.addSource('polled');
      for (const sourceId of ['main', 'polled']) {
        await rig.sluice.mutate(EditPolledFiltersDocument, { input: { sourceId, filters: { exclude: RULES } } });
      }
      for (let step = 0; step < (isGitHub ? 600 : 120); step++) {
        act(1);
        fake.advance(1000);
        await rig.deliver(service.webhooks(rig.secret));
      }
      await rig.poll('polled');

      const [polled, delivered] = [await verdictsOf(rig, 'polled'), await verdictsOf(rig, 'main')];
      expect(polled).toHaveLength(fake.happenings.filter(({ pollable }) => pollable).length);
      expect(surplus(polled, delivered)).toEqual([]);
      expect(new Set(polled.map((line) => line.split(' ')[0])).size).toBe(isGitHub ? 24 : 11);
      expect(new Set(polled.map((line) => line.split(': ')[1])).size).toBeGreaterThan(6);
    },
  );
