// Fetches all that happened to some issues and pull requests, with every connection followed to its end.
import { isNotFound, type GitHubClient } from './client.js';
import {
  present,
  type CommentStamp,
  type Connection,
  type Edited,
  type Item,
  type ItemName,
  type Review,
  type ReviewComment,
} from './nodes.js';
import type { PageSize } from './pageSize.js';
import { EDITS, ITEMS, nextPageQuery, REVIEW_COMMENTS, type Parent } from './queries.js';
import { PollError } from '../contract.js';

export interface Reading {
  client: GitHubClient;
  pageSize: PageSize;
  signal: AbortSignal;
}

/** A page of a connection, and the cursor that it was asked for with. */
export interface Page<Node> {
  after: string | null;
  nodes: Node[];
}

/** An item, and what hangs from it since `from`. */
export interface History {
  item: Item;
  /** Epoch milliseconds. */
  from: number;
  reviews: { review: Review; submittedAt: string; comments: ReviewComment[]; totalCount?: number }[];
  /** The item itself, if its body was edited, and its edited comments. */
  edited: Edited[];
  /** Its comments as they came, the latest changed first. */
  commentPages: Page<CommentStamp>[];
}

/** Where a connection goes on, or null at its end. */
export function nextCursor({ pageInfo }: Connection<unknown>, after: string | null): string | null {
  if (!pageInfo.hasNextPage) return null;
  if (pageInfo.endCursor && pageInfo.endCursor !== after) return pageInfo.endCursor;
  throw new PollError('bad-response', 'GitHub announced another page but gave no new cursor for it.');
}

/** Something deleted since it was listed is a null, not a failure. */
export function ask<Data>({ client, signal }: Reading, query: string, variables: object): Promise<Data> {
  return client.query<Data>(query, variables, { signal, tolerate: isNotFound });
}

async function inBatches<Input, Node>(
  { pageSize }: Reading,
  inputs: Input[],
  fetch: (batch: Input[], size: number) => Promise<(Node | null)[]>,
): Promise<Node[]> {
  const nodes: Node[] = [];
  for (let done = 0; done < inputs.length;) {
    const start = done;
    done += await pageSize.fit(async (size) => {
      nodes.push(...present({ nodes: await fetch(inputs.slice(start, start + size), size) }));
      return size;
    });
  }
  return nodes;
}

function byId<Node>(reading: Reading, query: string, ids: string[]): Promise<Node[]> {
  return inBatches(reading, ids, async (batch, size) => {
    return (await ask<{ nodes: (Node | null)[] }>(reading, query, { ids: batch, size })).nodes;
  });
}

interface Place {
  parent: Parent;
  id: string;
  field: string;
  since?: string;
}

/** Appends the later pages to `connection`, until it ends or its last node is past what is wanted. */
async function follow<Node>(
  reading: Reading,
  connection: Connection<Node> | null,
  { parent, field, ...variables }: Place,
  isPast: (node: Node) => boolean = () => false,
): Promise<Page<Node>[]> {
  const pages: Page<Node>[] = [{ after: null, nodes: present(connection) }];
  let page = connection;
  let after: string | null = null;
  while (connection && page && !present(page).some(isPast) && (after = nextCursor(page, after))) {
    const position = { ...variables, after };
    const { node } = await reading.pageSize.fit((size) => {
      type Data = { node: Record<string, Connection<Node> | null> | null };
      return ask<Data>(reading, nextPageQuery(parent, field), { ...position, size: 2 * size });
    });
    page = node?.[field] ?? null;
    (connection.nodes ??= []).push(...present(page));
    pages.push({ after, nodes: present(page) });
  }
  return pages;
}

interface Extent {
  /** Epoch milliseconds. */
  from: number;
  /** Whether the items may need checking later. */
  withSigns: boolean;
}

async function readWholeItems(reading: Reading, stubs: ItemName[], { from, withSigns }: Extent): Promise<History[]> {
  // The timeline's `since` is reported to be exclusive.
  const since = new Date(from - 1000).toISOString();
  const items = await inBatches(reading, stubs, async (batch, size) => {
    const idsOf = (type: string): string[] => batch.filter((stub) => stub.__typename === type).map(({ id }) => id);
    const variables = { issueIds: idsOf('Issue'), pullIds: idsOf('PullRequest'), size, since, withSigns };
    const { issues, pulls } = await ask<Record<'issues' | 'pulls', (Item | null)[]>>(reading, ITEMS, variables);
    return [...issues, ...pulls];
  });
  const histories: History[] = [];
  for (const item of items) {
    const place = (field: string): Place => ({ parent: item.__typename, id: item.id, field, since });
    await follow(reading, item.labels, place('labels'));
    await follow(reading, item.assignees, place('assignees'));
    await follow(reading, item.timelineItems, place('timelineItems'));
    const isOld = ({ updatedAt }: CommentStamp): boolean => Date.parse(updatedAt) < from;
    const commentPages = await follow(reading, item.comments, place('comments'), isOld);
    if (item.__typename === 'PullRequest') await follow(reading, item.reviews, place('reviews'));
    histories.push({ item, from, reviews: [], edited: [], commentPages });
  }
  return histories;
}

export async function readHistories(reading: Reading, stubs: ItemName[], extent: Extent): Promise<History[]> {
  const { from } = extent;
  const isRecent = (time: string | null): time is string => time !== null && Date.parse(time) >= from;
  const histories = await readWholeItems(reading, stubs, extent);

  const reviewsById = new Map<string, History['reviews'][number]>();
  const ownerOfEdited = new Map<string, History>();
  for (const history of histories) {
    const { item } = history;
    for (const review of item.__typename === 'PullRequest' ? present(item.reviews) : []) {
      if (!isRecent(review.submittedAt)) continue;
      const submitted = { review, submittedAt: review.submittedAt, comments: [] };
      history.reviews.push(submitted);
      reviewsById.set(review.id, submitted);
    }
    for (const text of [item, ...present(item.comments), ...present(item.timelineItems)]) {
      if ('lastEditedAt' in text && isRecent(text.lastEditedAt)) ownerOfEdited.set(text.id, history);
    }
  }

  type Commented = { id: string; comments: Connection<ReviewComment> };
  for (const { id, comments } of await byId<Commented>(reading, REVIEW_COMMENTS, [...reviewsById.keys()])) {
    await follow(reading, comments, { parent: 'PullRequestReview', id, field: 'comments' });
    Object.assign(reviewsById.get(id) ?? {}, { comments: present(comments), totalCount: comments.totalCount });
  }
  for (const text of await byId<Edited>(reading, EDITS, [...ownerOfEdited.keys()])) {
    await follow(reading, text.userContentEdits, { parent: 'Comment', id: text.id, field: 'userContentEdits' });
    ownerOfEdited.get(text.id)?.edited.push(text);
  }
  return histories;
}
