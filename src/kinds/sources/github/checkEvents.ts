// `pr-checks-failed` and `pr-checks-passed`. GitHub sends no such webhook, so both channels make them from the API.
import type { IncomingEvent } from '../../../model/event.js';
import { Payload } from '../../../model/payload.js';
import { ask, type Reading } from './ask.js';
import { readResults, type CheckResult } from './checkResults.js';
import { checkedCommitOf } from './checkTrigger.js';
import { describeEvent } from './describe.js';
import { pullsHeadedBy } from './forkPulls.js';
import { issueNumberOf } from './issueNumber.js';
import type { PullRequest, Repository } from './nodes.js';
import { namesOf, REPOSITORY, repositoryQuery } from './queries.js';
import { readHistories } from './readItems.js';
import { currentState, pullShape, repositoryShape } from './shapes.js';

const MOST_FAILURES = 100;
const DETAILS = repositoryQuery('Repository', REPOSITORY);

function eventOf({ commit, at, total, failed }: CheckResult, pull: PullRequest, repository: Repository): IncomingEvent {
  const action = failed.length > 0 ? 'failed' : 'passed';
  const eventType = `pr-checks-${action}`;
  const payload = Payload.of({
    action,
    number: pull.number,
    checks: { total_count: total, failed_count: failed.length, failed: failed.slice(0, MOST_FAILURES) },
    pull_request: pullShape(pull, currentState(pull), pull.updatedAt, repository),
    repository: repositoryShape(repository),
    user: null,
    mentions: [],
  });
  return {
    eventType,
    occurredAt: at,
    payload,
    attributes: null,
    keys: [`${repository.databaseId}#${pull.number} ${eventType} ${commit}`],
    describe: (enriched) => describeEvent('', eventType, enriched.value),
  };
}

export async function eventsOfResults(reading: Reading, results: CheckResult[]): Promise<IncomingEvent[]> {
  if (results.length === 0) return [];
  const { repository } = await ask<{ repository: Repository | null }>(reading, DETAILS, namesOf(reading.stream));
  const stubs = results.map(({ id, number }) => ({ __typename: 'PullRequest' as const, id, number }));
  const histories = await readHistories(reading, stubs, { from: reading.client.serviceTime, withSigns: false });
  return results
    .toSorted((a, b) => a.at - b.at)
    .flatMap((result) => {
      const pull = histories.find(({ item }) => item.id === result.id)?.item;
      // There may have been a push since the checks were read.
      const isHead = pull?.__typename === 'PullRequest' && pull.state === 'OPEN' && pull.headRefOid === result.commit;
      return repository && isHead ? eventOf(result, pull, repository) : [];
    });
}

/** The results that a webhook completes. */
export async function resultsAfter(reading: Reading, webhook: IncomingEvent): Promise<IncomingEvent[]> {
  const commit = checkedCommitOf(webhook);
  if (!commit) return [];
  const numbers = [Number(issueNumberOf(webhook.payload.value))];
  if (!webhook.eventType.startsWith('pr-')) numbers.push(...(await pullsHeadedBy(reading, commit)));
  const { ended } = await readResults(reading, numbers);
  const results = ended.filter((result) => result.commit === commit);
  return eventsOfResults(reading, results);
}
