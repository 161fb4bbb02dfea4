// One pass over a repository: list what changed, newest first, read the history of each such item, and check those
// that were read before. A pass that finds no change makes two queries at most, and leaves the rest to the next.
import { PollError, type PollPage } from '../contract.js';
import { askPartly, nextCursor, warnRefused, type Reading } from './ask.js';
import { finishWalk, forgetSettled, hasChanged, listFrom, OVERLAP, readFrom, type Cursor } from './cursor.js';
import type { QueryProblem } from './failures.js';
import { happeningsOf, type Happening } from './happenings.js';
import { present, type Connection, type ItemName, type Repository, type Stub } from './nodes.js';
import { eventsOf } from './pageEvents.js';
import type { Permissions } from './permissions.js';
import { CHANGES, namesOf } from './queries.js';
import { readHistories } from './readItems.js';
import { rechecksOf, dueRechecks, makeRechecks, type DueRecheck } from './rechecks.js';

const HEAD_DIGITS = 12;

interface Pass {
  reading: Reading;
  /** The pass changes it. */
  cursor: Cursor;
  since: number;
}

type Changes = Repository & { issues?: Connection<Stub>; pulls?: Connection<Stub> };
type Changed = ItemName & { changedAt: number };

/** A list or an item that is refused would hide changes, so only what is beside them may be. */
function isDispensable({ type, path = [] }: QueryProblem): boolean {
  return type === 'FORBIDDEN' && (path[1] === 'defaultBranchRef' || path[4] === 'assignments');
}

/** With no `walk`, the top of the lists. */
async function listChanges(reading: Reading, walk: Cursor['walk'], withAssignments = walk === null): Promise<Changes> {
  const { pageSize, stream } = reading;
  const { issuesAfter = null, pullsAfter = null } = walk ?? {};
  const isTop = walk === null;
  const lists = { issues: isTop || issuesAfter !== null, pulls: isTop || pullsAfter !== null, issuesAfter, pullsAfter };
  const { data, refused } = await pageSize.fit((size) => {
    const variables = { ...namesOf(stream), ...lists, withAssignments, size: isTop ? size : 2 * size };
    return askPartly<{ repository: Changes | null }>(reading, CHANGES, variables, isDispensable);
  });
  for (const path of refused) warnRefused(reading, path, stream);
  // An item whose assignments are refused is itself null.
  if (refused.some((path) => path.includes('assignments'))) return listChanges(reading, walk, false);
  if (data.repository) return data.repository;
  const advice = 'Check its name, and that the credential has access to it.';
  throw new PollError('not-found', `GitHub: repository not found: ${stream}. ${advice}`);
}

/** An assignment is not known to move `updatedAt`. */
function changeTime({ updatedAt, assignments }: Stub): number {
  return Math.max(Date.parse(updatedAt), ...present(assignments).map(({ createdAt }) => Date.parse(createdAt)));
}

function continuation(list: Connection<Stub> | undefined, after: string | null, from: number): string | null {
  if (!list || present(list).some(({ updatedAt }) => Date.parse(updatedAt) < from)) return null;
  return nextCursor(list, after);
}

export async function* pagesOf(pass: Pass, permissions: Permissions): AsyncGenerator<PollPage> {
  const { reading, cursor } = pass;
  let { repository, happenings } = await readPage(pass, cursor.isBusy ? cursor.walk : null);
  let due = dueRechecks(cursor, reading.client.serviceTime);
  const step = async (): Promise<void> => {
    if (cursor.walk && (cursor.isBusy || due.length === 0))
      ({ repository, happenings } = await readPage(pass, cursor.walk));
    else if (due.length > 0) happenings = await recheck(pass, due, repository);
    // An item that has been read again has new checks.
    due = due.filter(({ number, read }) => cursor.read[number] === read);
  };

  if (!cursor.isBusy) await step();
  for (;;) {
    const events = await eventsOf(reading, happenings, repository.nameWithOwner, permissions);
    cursor.isBusy &&= cursor.walk !== null || due.length > 0;
    forgetSettled(cursor);
    yield { events, cursor: structuredClone(cursor), unfinished: cursor.isBusy };
    if (!cursor.isBusy) return;
    await step();
  }
}

/** Reads the items that have changed on one page of the lists, and moves the walk on. */
async function readPage(
  pass: Pass,
  walk: Cursor['walk'],
): Promise<{ repository: Repository; happenings: Happening[] }> {
  const { reading, cursor, since } = pass;
  const changes = await listChanges(reading, walk);
  const startedAt = walk?.startedAt ?? reading.client.serviceTime;
  const changed = [...present(changes.issues), ...present(changes.pulls)]
    .map((stub) => ({ ...stub, changedAt: changeTime(stub) }))
    .filter(({ number, changedAt }) => changedAt >= since && hasChanged(cursor, number, changedAt));
  const happenings = await readChanged(pass, changed, changes);

  const from = Math.max(since, listFrom(cursor));
  const issuesAfter = continuation(changes.issues, walk?.issuesAfter ?? null, from);
  const pullsAfter = continuation(changes.pulls, walk?.pullsAfter ?? null, from);
  if (!issuesAfter && !pullsAfter) finishWalk(cursor, startedAt, walk === null);
  // An idle look at the top leaves in place the walk that earlier idle passes began.
  else if (walk || cursor.isBusy || !cursor.walk) cursor.walk = { startedAt, issuesAfter, pullsAfter };
  return { repository: changes, happenings };
}

async function recheck(pass: Pass, due: DueRecheck[], repository: Repository): Promise<Happening[]> {
  const differing = await makeRechecks(pass.reading, due);
  const items = new Map(differing.map(({ number, read }) => [number, { ...read, number }]));
  return readChanged(pass, [...items.values()], repository);
}

/** Notes in the cursor what it has read. */
async function readChanged(pass: Pass, items: Changed[], repository: Repository): Promise<Happening[]> {
  if (items.length === 0) return [];
  const { reading, cursor, since } = pass;
  cursor.isBusy = true;
  const now = reading.client.serviceTime;
  const isRecent = ({ changedAt }: { changedAt: number }): boolean => now < changedAt + OVERLAP;
  const withSigns = items.some(isRecent);
  const from = Math.max(since, Math.min(...items.map(({ number }) => readFrom(cursor, number))));
  const histories = await readHistories(reading, items, { from, withSigns });

  for (const { __typename, id, number, changedAt } of items) {
    cursor.read[number] = { __typename, id, changedAt, readAt: now, checks: [] };
  }
  const happenings = histories.flatMap((history) => {
    const { item } = history;
    const read = cursor.read[item.number];
    if (read && withSigns) {
      // The lists may be behind the item. When they catch up, that is no news.
      read.changedAt = Math.max(read.changedAt, Date.parse(item.updatedAt));
      if (isRecent(read)) read.checks = rechecksOf(history, now);
    }
    const knownHead = cursor.heads[item.number];
    if (item.__typename === 'PullRequest' && item.state === 'OPEN') {
      cursor.heads[item.number] = item.headRefOid.slice(0, HEAD_DIGITS);
    } else {
      delete cursor.heads[item.number];
    }
    return happeningsOf(history, repository, { knownHead, from, since });
  });
  return happenings.sort((a, b) => a.at - b.at);
}
