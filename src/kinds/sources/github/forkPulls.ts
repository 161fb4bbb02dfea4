// GitHub names no pull request in a run or check of a fork's commit, so it is found by that commit.
import { LRUCache } from 'lru-cache';
import { MINUTE } from '../../../model/duration.js';
import type { IncomingEvent } from '../../../model/event.js';
import type { Reading } from './ask.js';
import { forkCommitOf } from './issueNumber.js';
import { present, type Nodes } from './nodes.js';
import { namesOf, NEWEST_FIRST, repositoryQuery } from './queries.js';

/** A push updates its pull request, so one whose checks are running is among the latest. */
const HEADS = repositoryQuery('Heads', `pullRequests(first: 100, ${NEWEST_FIRST}) { nodes { number headRefOid } }`);

export async function pullsHeadedBy({ client, stream, signal }: Reading, commit: string): Promise<number[]> {
  type Data = { repository: { pullRequests: Nodes<{ number: number; headRefOid: string }> } | null };
  const tolerate = ({ type }: { type?: string }): boolean => type === 'NOT_FOUND' || type === 'FORBIDDEN';
  const { repository } = await client.query<Data>(HEADS, namesOf(stream), { signal, tolerate });
  return present(repository?.pullRequests).flatMap((pull) => (pull.headRefOid === commit ? pull.number : []));
}

export class ForkPulls {
  /** By repository and commit, which sets off dozens of webhooks. */
  readonly #found = new LRUCache<string, number[]>({ maxSize: 1000, sizeCalculation: () => 1, ttl: 10 * MINUTE });

  /** Adds `pull_requests` at the top level, where it is needed and GitHub knows it. */
  async add(reading: Reading, event: IncomingEvent): Promise<IncomingEvent> {
    const commit = forkCommitOf(event.payload.value);
    if (!commit) return event;

    const key = `${reading.stream} ${commit}`;
    let numbers = this.#found.get(key);
    if (!numbers) {
      numbers = await pullsHeadedBy(reading, commit);
      this.#found.set(key, numbers);
    }
    if (numbers.length === 0) return event;
    return { ...event, payload: event.payload.with({ pull_requests: numbers.map((number) => ({ number })) }) };
  }
}
