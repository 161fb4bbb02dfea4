// GitHub can show part of a change late, and dates in whole seconds, so an item can gain something and keep its
// `updatedAt`. Reading it again would cost several queries. A recheck compares a digest instead, for dozens in one point.
import { ask, type Reading } from './ask.js';
import { OVERLAP, type Recheck, type Cursor, type Read } from './cursor.js';
import { digest } from './identity.js';
import { present, type CommentStamp, type Counted, type Nodes, type Signs } from './nodes.js';
import { RECHECKS, COMMENTS_CHECKED, nextPageQuery } from './queries.js';
import type { History } from './readItems.js';

/** An item that was looked at this soon after a change can change again and look the same. */
const SAME_MOMENT = 2000;

/** GitHub charges a point for each 100 connections, rounded. */
const CONNECTIONS_IN_A_POINT = 149;
const CONNECTIONS: Record<Recheck['kind'], number> = { issues: 2, pulls: 3, reviews: 1, texts: 1 };

type Checked = Signs & Counted & { body?: string };

export interface DueRecheck {
  number: number;
  read: Read;
  recheck: Recheck;
}

function markOf(kind: Recheck['kind'], node: Checked): string {
  const { lastEditedAt, entries, latestComments, submitted, headRefOid, comments, userContentEdits, body } = node;
  if (kind === 'reviews') return digest(`${comments?.totalCount}`);
  if (kind === 'texts') return digest(JSON.stringify([lastEditedAt, userContentEdits?.totalCount, body]));
  return digest(JSON.stringify([lastEditedAt, entries, latestComments, submitted, headRefOid]));
}

/** The item's own digest covers its latest comments. Where more than those are recent, an edit could hide behind them. */
function crowdedPages({ item, commentPages }: History, now: number): History['commentPages'] {
  const isOld = ({ updatedAt }: CommentStamp): boolean => Date.parse(updatedAt) < now - OVERLAP;
  const latest = present(item.latestComments);
  if (latest.length < COMMENTS_CHECKED || latest.some(isOld)) return [];
  const last = commentPages.findIndex(({ nodes }) => nodes.some(isOld));
  return commentPages.slice(0, last === -1 ? undefined : last + 1).filter(({ nodes }) => nodes.length > 0);
}

function markOfPage(comments: CommentStamp[]): string {
  return digest(JSON.stringify(comments));
}

/** Each digest comes from the same answer as what was read, so nothing can slip in between. */
export function rechecksOf(history: History, now: number): Recheck[] {
  const { item, reviews, edited } = history;
  const recheck = (kind: Recheck['kind'], id: string, mark: string): Recheck => ({ kind, id, mark, checkedAt: now });
  const kind = item.__typename === 'Issue' ? 'issues' : 'pulls';
  return [
    recheck(kind, item.id, markOf(kind, item)),
    ...crowdedPages(history, now).map(({ after, nodes }) => ({
      ...recheck(kind, item.id, markOfPage(nodes)),
      page: { after, size: nodes.length },
    })),
    ...reviews.map(({ review, totalCount }) =>
      recheck('reviews', review.id, markOf('reviews', { comments: { totalCount } })),
    ),
    ...edited.map((text) => recheck('texts', text.id, markOf('texts', text))),
  ];
}

/** Once when the second of the change is over, and once when the overlap has passed. The longest unchecked come first. */
export function dueRechecks(cursor: Cursor, now: number): DueRecheck[] {
  return Object.entries(cursor.read)
    .flatMap(([number, read]) =>
      read.checks
        .filter(({ checkedAt }) => checkedAt < read.changedAt + SAME_MOMENT || now >= read.changedAt + OVERLAP)
        .map((recheck) => ({ number: Number(number), read, recheck })),
    )
    .sort((a, b) => a.recheck.checkedAt - b.recheck.checkedAt);
}

/** The digests, as they are now, of the first few checks. Null stands for something that has been deleted. */
async function currentMarks(reading: Reading, due: DueRecheck[], size: number): Promise<(string | null)[]> {
  const [first] = due;
  if (first?.recheck.page) {
    const { id, page } = first.recheck;
    type Data = { node: { comments: Nodes<CommentStamp> } | null };
    const { node } = await ask<Data>(reading, nextPageQuery(first.read.__typename, 'comments'), { id, ...page });
    return [node && markOfPage(present(node.comments))];
  }
  // GitHub takes 100 ids at most. A page needs a query of its own, so it ends the batch.
  let room = CONNECTIONS_IN_A_POINT;
  const batch = due
    .slice(0, 2 * size)
    .map(({ recheck }) => recheck)
    .filter(({ kind, page }) => (room -= page ? Infinity : CONNECTIONS[kind]) >= 0);
  const idsOf = (wanted: string): string[] => batch.flatMap(({ kind, id }) => (kind === wanted ? id : []));
  const answer = await ask<Record<Recheck['kind'], (Checked | null)[]>>(reading, RECHECKS, {
    issueIds: idsOf('issues'),
    pullIds: idsOf('pulls'),
    reviewIds: idsOf('reviews'),
    ids: idsOf('texts'),
  });
  return batch.map(({ kind }) => {
    // Nodes come in the order of their ids.
    const node = answer[kind].shift();
    return node ? markOf(kind, node) : null;
  });
}

/** Takes one point's worth of checks from `due` and makes them. Returns those whose items must be read again. */
export async function makeRechecks(reading: Reading, due: DueRecheck[]): Promise<DueRecheck[]> {
  const now = reading.client.serviceTime;
  const marks = await reading.pageSize.fit((size) => currentMarks(reading, due, size));
  return due.splice(0, marks.length).filter(({ read, recheck }, index) => {
    const mark = marks[index];
    if (mark !== null && mark !== recheck.mark) return true;
    recheck.checkedAt = now;
    if (mark === null || now >= read.changedAt + OVERLAP) read.checks.splice(read.checks.indexOf(recheck), 1);
    return false;
  });
}
