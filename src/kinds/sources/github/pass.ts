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
import { CHANGES } from './queries.js';
import { readHistories } from './readItems.js';
import { rechecksOf, dueRechecks, makeRechecks, type DueRecheck } from './rechecks.js';

const HEAD_DIGITS = 12;

type Changes = Repository & { issues?: Connection<Stub>; pulls?: Connection<Stub> };
type Changed = ItemName & { changedAt: number };

/** A list or an item that is refused would hide changes, so only what is beside them may be. */
function isDispensable({ type, path = [] }: QueryProblem): boolean {
  return type === 'FORBIDDEN' && (path[1] === 'defaultBranchRef' || path[4] === 'assignments');
}

/** With no `walk`, the top of the lists. */
async function listChanges(reading: Reading, walk: Cursor['walk'], withAssignments = walk === null): Promise<Changes> {
  const { pageSize, stream } = reading;
  const [owner, name] = stream.split('/');
  const { issuesAfter = null, pullsAfter = null } = walk ?? {};
  const isTop = walk === null;
  const lists = { issues: isTop || issuesAfter !== null, pulls: isTop || pullsAfter !== null };
  const { data, refused } = await pageSize.fit((size) => {
    const variables = {
      owner,
      name,
      withAssignments,
      ...lists,
      issuesAfter,
      pullsAfter,
      size: isTop ? size : 2 * size,
    };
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

export class Pass {
  readonly #reading: Reading;
  readonly #since: number;
  readonly #cursor: Cursor;

  constructor(reading: Reading, cursor: Cursor, since: number) {
    this.#reading = reading;
    this.#cursor = cursor;
    this.#since = since;
  }

  async *pages(permissions: Permissions): AsyncGenerator<PollPage> {
    const { client } = this.#reading;
    const cursor = this.#cursor;
    let { repository, happenings } = await this.#list(cursor.isBusy ? cursor.walk : null);
    let due = dueRechecks(cursor, client.serviceTime);
    const step = async (): Promise<void> => {
      if (cursor.walk && (cursor.isBusy || due.length === 0))
        ({ repository, happenings } = await this.#list(cursor.walk));
      else if (due.length > 0) happenings = await this.#recheck(due, repository);
      // An item that has been read again has new checks.
      due = due.filter(({ number, read }) => cursor.read[number] === read);
    };

    if (!cursor.isBusy) await step();
    for (;;) {
      const events = await eventsOf(this.#reading, happenings, repository.nameWithOwner, permissions);
      cursor.isBusy &&= cursor.walk !== null || due.length > 0;
      forgetSettled(cursor);
      yield { events, cursor: structuredClone(cursor), unfinished: cursor.isBusy };
      if (!cursor.isBusy) return;
      await step();
    }
  }

  /** Reads the items that have changed on one page of the lists, and moves the walk on. */
  async #list(walk: Cursor['walk']): Promise<{ repository: Repository; happenings: Happening[] }> {
    const cursor = this.#cursor;
    const changes = await listChanges(this.#reading, walk);
    const startedAt = walk?.startedAt ?? this.#reading.client.serviceTime;
    const changed = [...present(changes.issues), ...present(changes.pulls)]
      .map((stub) => ({ ...stub, changedAt: changeTime(stub) }))
      .filter(({ number, changedAt }) => changedAt >= this.#since && hasChanged(cursor, number, changedAt));
    const happenings = await this.#read(changed, changes);

    const from = Math.max(this.#since, listFrom(cursor));
    const issuesAfter = continuation(changes.issues, walk?.issuesAfter ?? null, from);
    const pullsAfter = continuation(changes.pulls, walk?.pullsAfter ?? null, from);
    if (!issuesAfter && !pullsAfter) finishWalk(cursor, startedAt, walk === null);
    // An idle look at the top leaves in place the walk that earlier idle passes began.
    else if (walk || cursor.isBusy || !cursor.walk) cursor.walk = { startedAt, issuesAfter, pullsAfter };
    return { repository: changes, happenings };
  }

  async #recheck(due: DueRecheck[], repository: Repository): Promise<Happening[]> {
    const differing = await makeRechecks(this.#reading, due);
    const items = new Map(differing.map(({ number, read }) => [number, { ...read, number }]));
    return this.#read([...items.values()], repository);
  }

  /** Notes in the cursor what it has read. */
  async #read(items: Changed[], repository: Repository): Promise<Happening[]> {
    if (items.length === 0) return [];
    const [cursor, since] = [this.#cursor, this.#since];
    cursor.isBusy = true;
    const now = this.#reading.client.serviceTime;
    const isRecent = ({ changedAt }: { changedAt: number }): boolean => now < changedAt + OVERLAP;
    const withSigns = items.some(isRecent);
    const from = Math.max(since, Math.min(...items.map(({ number }) => readFrom(cursor, number))));
    const histories = await readHistories(this.#reading, items, { from, withSigns });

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
}
