// Fetches all that happened to some issues and pull requests, with every connection followed to its end.
import { PollError } from '../contract.js';
import { askPartly, warnRefused, type Reading } from './ask.js';
import { GRANT_ACCESS } from './failures.js';
import { readFigures } from './figures.js';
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
import { byId, follow, inBatches, type Page, type Place } from './paging.js';
import { EDITS, itemsQuery, REVIEW_COMMENTS } from './queries.js';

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

interface Extent {
  /** Epoch milliseconds. */
  from: number;
  /** Whether the items may need checking later. */
  withSigns: boolean;
}

/** A refused field that cannot be null makes its whole item null, so that item is asked for again without it. */
async function askItems(
  reading: Reading,
  stubs: ItemName[],
  variables: object,
  without: string[] = [],
): Promise<(Item | null)[]> {
  const ofType = (type: string): ItemName[] => stubs.filter(({ __typename }) => __typename === type);
  const asked = { issues: ofType('Issue'), pulls: ofType('PullRequest') };
  const ids = { issueIds: asked.issues.map(({ id }) => id), pullIds: asked.pulls.map(({ id }) => id) };
  type Data = Record<keyof typeof asked, (Item | null)[]>;
  const { data, refused } = await askPartly<Data>(reading, itemsQuery(without), { ...variables, ...ids });
  for (const path of refused) {
    const [kind, index, field] = path as [keyof Data, number, string];
    const stub = asked[kind][index]!;
    const place = `${reading.stream}#${stub.number}`;
    if (!data[kind][index]) {
      if (without.includes(field)) {
        throw new PollError('unauthorized', `GitHub: access refused to ${field} of ${place}. ${GRANT_ACCESS}`);
      }
      data[kind][index] =
        present({ nodes: await askItems(reading, [stub], variables, [...without, field]) })[0] ?? null;
    }
    warnRefused(reading, path, place);
  }
  return [...data.issues, ...data.pulls];
}

async function readWholeItems(reading: Reading, stubs: ItemName[], { from, withSigns }: Extent): Promise<History[]> {
  // The timeline's `since` is reported to be exclusive.
  const since = new Date(from - 1000).toISOString();
  // These come first, so that an outage fails the page and is not taken for a diff that is too large.
  const figures = await readFigures(reading, stubs);
  const items = await inBatches(reading, stubs, (batch, size) => askItems(reading, batch, { size, since, withSigns }));
  const histories: History[] = [];
  for (const item of items) {
    const place = (field: string): Place => ({ parent: item.__typename, id: item.id, field, since });
    await follow(reading, item.labels, place('labels'));
    await follow(reading, item.assignees, place('assignees'));
    await follow(reading, item.timelineItems, place('timelineItems'));
    const isOld = ({ updatedAt }: CommentStamp): boolean => Date.parse(updatedAt) < from;
    const commentPages = await follow(reading, item.comments, place('comments'), isOld);
    if (item.__typename === 'PullRequest') {
      item.figures = figures.get(item.id) ?? null;
      await follow(reading, item.reviews, place('reviews'));
    }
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
