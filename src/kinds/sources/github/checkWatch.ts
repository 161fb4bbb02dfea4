// Polls for the results of checks. They move no `updatedAt`, so one point buys a count of them by state for each of the
// latest open pull requests, and only those whose counts have changed are read.
import { DAY } from '../../../model/duration.js';
import type { IncomingEvent } from '../../../model/event.js';
import { askPartly, nextCursor, type Reading } from './ask.js';
import { eventsOfResults } from './checkEvents.js';
import { mayBeHidden, readResults } from './checkResults.js';
import type { Watch } from './cursor.js';
import { digest } from './identity.js';
import { present, type Connection } from './nodes.js';
import { namesOf, NEWEST_FIRST, PAGE, repositoryQuery } from './queries.js';

const MOST_WATCHED = 100;

const COUNTS = repositoryQuery(
  'CheckCounts',
  `pullRequests(first: $size, after: $after, states: [OPEN], ${NEWEST_FIRST}) { ${PAGE} nodes {
    number headRefOid
    statusCheckRollup { contexts(first: 1) {
      checkRunCountsByState { state count } statusContextCountsByState { state count }
    } }
  } }`,
);

type Counted = { number: number; statusCheckRollup: object | null };

async function latestPulls(reading: Reading): Promise<Counted[]> {
  const pulls: Counted[] = [];
  let after: string | null = null;
  do {
    type Data = { repository: { pullRequests: Connection<Counted> } | null };
    const page: Connection<Counted> | undefined = await reading.pageSize.fit(async (size) => {
      const variables = { ...namesOf(reading.stream), after, size: Math.min(2 * size, MOST_WATCHED - pulls.length) };
      return (await askPartly<Data>(reading, COUNTS, variables, mayBeHidden)).data.repository?.pullRequests;
    });
    pulls.push(...present(page));
    after = page ? nextCursor(page, after) : null;
  } while (after && pulls.length < MOST_WATCHED);
  return pulls;
}

/** The results since the last call. It notes in `watch` what it has seen. */
export async function pollResults(reading: Reading, watch: Watch): Promise<IncomingEvent[]> {
  const listed = (await latestPulls(reading)).filter(({ statusCheckRollup }) => statusCheckRollup);
  const now = reading.client.serviceTime;
  const marks = new Map(listed.map((pull) => [pull.number, digest(JSON.stringify(pull))]));
  const changed = [...marks].flatMap(([number, mark]) => (watch.marks[number] === mark ? [] : number));
  // A workflow can end with no change of counts, and a pull request can drop out of the list while its checks run.
  const awaited = Object.entries(watch.running).flatMap(([number, at]) => (now < at + DAY ? Number(number) : []));
  const { ended, running } = await readResults(reading, [...changed, ...awaited.slice(-MOST_WATCHED)]);
  const results = ended.filter(({ at }) => at >= watch.from);
  const events = await eventsOfResults(reading, results);
  const changedAt = (number: number): number => (changed.includes(number) ? now : (watch.running[number] ?? now));
  watch.running = Object.fromEntries([...running].map((number) => [number, changedAt(number)]));
  watch.marks = Object.fromEntries(marks);
  // An old pull request that comes back into the list brings no news. Moving it by the day spares idle polls a write.
  watch.from = Math.max(watch.from, (Math.floor(now / DAY) - 1) * DAY);
  return events;
}
