// The checks of the guards. Every arrival is a run, whatever its answer, and is dated by the receiver's clock.
import type { Arrival, RunRecord } from './record.js';
import { BUDGET, GROUP, type Happening } from './workload.js';

const issueOf = ({ body }: Arrival): string | undefined => (JSON.parse(body) as Happening).ref;
const runsOf = ({ arrivals }: RunRecord, names = GROUP.members): Arrival[] =>
  arrivals.filter(({ integration }) => names.includes(integration));

function* overruns(
  runs: Arrival[],
  { limit, per }: { limit: number; per: number },
  amountOf = (_run: Arrival): number => 1,
): Generator<string> {
  const window: Arrival[] = [];
  for (const run of runs) {
    window.push(run);
    while (run.at - window[0]!.at >= per) window.shift();
    const sum = window
      .filter(({ at, earliest = at }) => run.at - earliest < per)
      .reduce((total, each) => total + amountOf(each), 0);
    if (sum > limit) yield `${run.messageId} of ${run.integration} made ${sum} in ${run.at - window[0]!.at} ms`;
  }
}

function* byIssue(runs: Arrival[]): Generator<Arrival[]> {
  const issues = runs.map(issueOf);
  for (const issue of new Set(issues)) yield runs.filter((_, index) => issues[index] === issue);
}

/** Otherwise the checks of the guards would pass for want of evidence. */
export function* mostRunsDated(record: RunRecord): Generator<string> {
  const runs = runsOf(record, ['budgeted', ...GROUP.members]);
  const loose = runs.filter(({ earliest }) => earliest !== undefined).length;
  if (loose > runs.length / 5) yield `${loose} of ${runs.length} guarded runs were read after a stall of the clients`;
}

export function* budgetsKept(record: RunRecord): Generator<string> {
  yield* overruns(runsOf(record, ['budgeted']), BUDGET);
  yield* overruns(runsOf(record), GROUP.budget);
}

/** A run counts for no more than its estimate, since a higher cost is known only afterwards. */
export function spendKept(record: RunRecord): Generator<string> {
  const { estimate } = GROUP.spend;
  return overruns(runsOf(record), GROUP.spend, ({ cost = estimate }) => Math.min(cost, estimate));
}

/** A release by hand excuses its delivery's next run. */
export function* perIssueKept(record: RunRecord): Generator<string> {
  const runs = runsOf(record);
  const excused = new Set(
    record.releases.map(({ messageId, at }) => runs.find((run) => run.messageId === messageId && run.at >= at)),
  );
  for (const onIssue of byIssue(runs.filter((run) => !excused.has(run)))) yield* overruns(onIssue, GROUP.perIssue);
}

export function* oneAtATime(record: RunRecord): Generator<string> {
  for (const onIssue of byIssue(runsOf(record).filter(issueOf)))
    yield* overruns(onIssue, { limit: 1, per: GROUP.work });
}
