// Reads pull requests by their numbers, which webhooks and polls both know.
import { askPartly, type Reading } from './ask.js';
import type { QueryProblem } from './failures.js';
import { inBatches } from './paging.js';
import { namesOf, repositoryQuery } from './queries.js';

export interface PullQuery {
  name: string;
  /** It may use `$after`. */
  selection: string;
  mayBeNull: (problem: QueryProblem) => boolean;
}

/** Leaves out those that do not exist. */
export function byNumber<Pull>(
  reading: Reading,
  { name, selection, mayBeNull }: PullQuery,
  numbers: number[],
  after: string | null = null,
): Promise<(Pull & { number: number })[]> {
  // A webhook's number can be anything, and GraphQL refuses a whole query for one that is no `Int`.
  const valid = [...new Set(numbers)].filter((number) => number > 0 && (number | 0) === number);
  return inBatches(reading, valid, async (batch) => {
    const pulls = batch.map((number) => `pull${number}: pullRequest(number: ${number}) { number ${selection} }`);
    const query = repositoryQuery(name, pulls.join(' '));
    type Data = { repository: Record<string, (Pull & { number: number }) | null> | null };
    const { data } = await askPartly<Data>(reading, query, { ...namesOf(reading.stream), after }, mayBeNull);
    return Object.values(data.repository ?? {});
  });
}
