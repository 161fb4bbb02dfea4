// One pass over a repository: list what changed, newest first, and read the history of each item that is due.
import type { IncomingEvent } from '../../model/event.js';
import { Payload } from '../../model/payload.js';
import { PollError, type PollPage, type PollRequest } from '../contract.js';
import { isNotFound } from './client.js';
import { finishPass, isDue, listFrom, noteRead, openCursor, readFrom, type Cursor } from './cursor.js';
import { githubEvent } from './event.js';
import { textAt } from './fields.js';
import { happeningsOf, type Happening } from './happenings.js';
import { present, type Connection, type Repository, type Stub } from './nodes.js';
import type { Permissions } from './permissions.js';
import { CHANGES } from './queries.js';
import { nextCursor, readHistories, type Reading } from './readItems.js';

const HEAD_DIGITS = 12;

type Changes = Repository & { issues?: Connection<Stub>; pulls?: Connection<Stub> };

async function listChanges({ client, pageSize, signal }: Reading, stream: string, { pass }: Cursor): Promise<Changes> {
  const [owner, name] = stream.split('/');
  const { issuesAfter = null, pullsAfter = null } = pass ?? {};
  const isTop = pass === null;
  const lists = { issues: isTop || issuesAfter !== null, pulls: isTop || pullsAfter !== null };
  const { repository } = await pageSize.fit((size) => {
    const variables = { owner, name, isTop, ...lists, issuesAfter, pullsAfter, size: isTop ? size : 2 * size };
    return client.query<{ repository: Changes | null }>(CHANGES, variables, { signal, tolerate: isNotFound });
  });
  if (repository) return repository;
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

/** Reads the items that are due, and notes that in `cursor`. */
async function readChanges(reading: Reading, changes: Changes, cursor: Cursor, since: number): Promise<Happening[]> {
  const now = reading.client.serviceTime;
  const due = [...present(changes.issues), ...present(changes.pulls)].filter(
    (stub) => changeTime(stub) >= since && isDue(cursor, stub.number, changeTime(stub), now),
  );
  if (due.length === 0) return [];
  const from = Math.max(since, Math.min(...due.map(({ number }) => readFrom(cursor, number))));

  const happenings = (await readHistories(reading, due, from)).flatMap((history) => {
    const { item } = history;
    const knownHead = cursor.heads[item.number];
    if (item.__typename === 'PullRequest' && item.state === 'OPEN') {
      cursor.heads[item.number] = item.headRefOid.slice(0, HEAD_DIGITS);
    } else {
      delete cursor.heads[item.number];
    }
    return happeningsOf(history, changes, { knownHead, from, since });
  });
  for (const stub of due) noteRead(cursor, stub.number, changeTime(stub), now);
  return happenings.sort((a, b) => a.at - b.at);
}

async function eventsOf(
  happenings: Happening[],
  repository: string,
  permissions: Permissions,
  signal: AbortSignal,
): Promise<Omit<PollPage, 'cursor'>> {
  const actorOf = ({ body }: Happening): string => textAt(body, 'sender', 'login');
  // A failure here fails the page. Stored with no permission, an event could be blocked for good.
  await permissions.refresh(repository, happenings.filter(({ isInferred }) => !isInferred).map(actorOf), signal);

  const page: { events: IncomingEvent[]; warning?: string } = { events: [] };
  for (const happening of happenings) {
    const { name, body, at, key, isInferred } = happening;
    const permission = isInferred ? null : permissions.of(repository, actorOf(happening));
    if (permission === null && !isInferred) {
      page.warning = `user.permission is null, because the credential may not list the collaborators of ${repository}.`;
    }
    const user = { permission, ...(isInferred && { inferred: true }) };
    page.events.push(githubEvent(name, Payload.of(body), { channel: 'poll', key, at, user }));
  }
  return page;
}

export async function* pollRepository(
  reading: Reading,
  permissions: Permissions,
  stream: string,
  request: PollRequest,
): AsyncGenerator<PollPage> {
  // GitHub dates in whole seconds, so a happening just after `since` can look earlier.
  const since = Math.floor(request.since / 1000) * 1000;
  const cursor = openCursor(request.cursor, since);
  do {
    const { pass } = cursor;
    const changes = await listChanges(reading, stream, cursor);
    const startedAt = pass?.startedAt ?? reading.client.serviceTime;
    const happenings = await readChanges(reading, changes, cursor, since);
    const page = await eventsOf(happenings, changes.nameWithOwner, permissions, reading.signal);

    const from = Math.max(since, listFrom(cursor));
    const issuesAfter = continuation(changes.issues, pass?.issuesAfter ?? null, from);
    const pullsAfter = continuation(changes.pulls, pass?.pullsAfter ?? null, from);
    if (issuesAfter || pullsAfter) cursor.pass = { startedAt, issuesAfter, pullsAfter };
    else finishPass(cursor, startedAt, pass === null);
    yield { ...page, cursor: structuredClone(cursor), unfinished: cursor.pass !== null };
  } while (cursor.pass);
}
