// GitHub can show part of a change late, and dates in whole seconds, so an item can gain something and keep its
// `updatedAt`. Reading it again would cost several queries. A check compares a digest instead, for dozens in one point.
import { OVERLAP, type Check, type Cursor, type Read } from './cursor.js';
import { digest } from './identity.js';
import { present, type Counted, type Item, type Signs } from './nodes.js';
import { CHECKS, COMMENTS_CHECKED } from './queries.js';
import { ask, type History, type Reading } from './readItems.js';

/** An item that was looked at this soon after a change can change again and look the same. */
const SAME_MOMENT = 2000;

/** GitHub charges a point for each 100 connections, rounded. */
const CONNECTIONS_IN_A_POINT = 149;
const CONNECTIONS: Record<Check['kind'], number> = { issues: 2, pulls: 3, reviews: 1, texts: 1 };

/** Equals no digest, so the item is read again. */
const UNKNOWN = '';

type Checked = Signs & Counted & { body?: string };

export interface DueCheck {
  number: number;
  read: Read;
  check: Check;
}

function markOf(kind: Check['kind'], node: Checked): string {
  const { lastEditedAt, entries, latestComments, submitted, headRefOid, comments, userContentEdits, body } = node;
  if (kind === 'reviews') return digest(`${comments?.totalCount}`);
  if (kind === 'texts') return digest(JSON.stringify([lastEditedAt, userContentEdits?.totalCount, body]));
  return digest(JSON.stringify([lastEditedAt, entries, latestComments, submitted, headRefOid]));
}

/** An edit to a comment that is behind all of the latest ones would not show in the digest. */
function mayHideEdit({ latestComments }: Item, now: number): boolean {
  const last = present(latestComments)[COMMENTS_CHECKED - 1];
  return last !== undefined && Date.parse(last.updatedAt) >= now - OVERLAP;
}

/** Each digest comes from the same answer as what was read, so nothing can slip in between. */
export function checksOf({ item, reviews, edited }: History, now: number): Check[] {
  const check = (kind: Check['kind'], id: string, mark: string): Check => ({ kind, id, mark, checkedAt: now });
  const kind = item.__typename === 'Issue' ? 'issues' : 'pulls';
  return [
    check(kind, item.id, mayHideEdit(item, now) ? UNKNOWN : markOf(kind, item)),
    ...reviews.map(({ review, totalCount }) =>
      check('reviews', review.id, markOf('reviews', { comments: { totalCount } })),
    ),
    ...edited.map((text) => check('texts', text.id, markOf('texts', text))),
  ];
}

/** Once when the second of the change is over, and once when the overlap has passed. The longest unchecked come first. */
export function dueChecks(cursor: Cursor, now: number): DueCheck[] {
  return Object.entries(cursor.read)
    .flatMap(([number, read]) =>
      read.checks
        .filter(({ checkedAt }) => checkedAt < read.changedAt + SAME_MOMENT || now >= read.changedAt + OVERLAP)
        .map((check) => ({ number: Number(number), read, check })),
    )
    .sort((a, b) => a.check.checkedAt - b.check.checkedAt);
}

/** At least one, and no more than GitHub takes ids for. */
function firstBatch(due: DueCheck[], size: number): DueCheck[] {
  let room = CONNECTIONS_IN_A_POINT;
  return due.slice(0, 2 * size).filter(({ check }) => (room -= CONNECTIONS[check.kind]) >= 0);
}

/** Takes one point's worth of checks from `due` and makes them. Returns those whose items must be read again. */
export async function makeChecks(reading: Reading, due: DueCheck[]): Promise<DueCheck[]> {
  const now = reading.client.serviceTime;
  const { batch, answer } = await reading.pageSize.fit(async (size) => {
    const taken = firstBatch(due, size);
    const idsOf = (kind: string): string[] => taken.flatMap(({ check }) => (check.kind === kind ? check.id : []));
    const variables = {
      issueIds: idsOf('issues'),
      pullIds: idsOf('pulls'),
      reviewIds: idsOf('reviews'),
      ids: idsOf('texts'),
    };
    return { batch: taken, answer: await ask<Record<Check['kind'], (Checked | null)[]>>(reading, CHECKS, variables) };
  });
  due.splice(0, batch.length);

  return batch.filter(({ read, check }) => {
    // Nodes come in the order of their ids, with null for one that has been deleted.
    const node = answer[check.kind].shift();
    if (node && markOf(check.kind, node) !== check.mark) return true;
    check.checkedAt = now;
    if (!node || now >= read.changedAt + OVERLAP) read.checks.splice(read.checks.indexOf(check), 1);
    return false;
  });
}
