// Takes backtests through stored events, oldest first. Each event is read and parsed once for them all.
import { Yielder } from '../../lib/yielder.js';
import { OverloadError } from '../../model/errors.js';
import type { Attributes } from '../../model/event.js';
import { Payload } from '../../model/payload.js';
import type { Services } from '../../pipeline/services.js';
import { idsInPeriod, type Period } from '../../store/select.js';
import { findPayloads } from '../../store/tables/events.js';
import { scanHistory, type HistoryRow } from '../../store/tables/history.js';
import type { Backtest, Report } from './backtest.js';
import { readsOf } from './backtestReads.js';
import type { PastEvent } from './trials.js';

export const MOST_BACKTESTS = 4;
const REPORT_EVERY = 200;

const running = new WeakMap<Services, number>();

/** Takes one of the places for a backtest, and returns the function that gives it back. */
export function reserveBacktest(services: Services): () => void {
  const count = running.get(services) ?? 0;
  if (count >= MOST_BACKTESTS)
    throw new OverloadError(`${MOST_BACKTESTS} backtests are running, which is the most at once. Try again shortly.`);
  running.set(services, count + 1);
  return () => running.set(services, (running.get(services) ?? 1) - 1);
}

/** Gives a report for each after the first page, a few times a second, and last with `done`, unless `signal` aborts. */
export async function* runBacktests(
  { store: { sql, writes } }: Services,
  backtests: readonly Backtest[],
  period: Period,
  signal?: AbortSignal,
): AsyncGenerator<Report[]> {
  const trials = backtests.map(({ trial }) => trial);
  const reads = readsOf(trials);
  const { sources, selection } = reads;
  const [onlySource] = sources.values();
  const yielder = new Yielder();

  async function tryPage(rows: HistoryRow[]): Promise<void> {
    for (const trial of trials) await trial.prepare?.(rows);
    for (const row of rows) {
      const source = row.sourceId === undefined ? onlySource : sources.get(row.sourceId);
      const payload =
        row.payload === null
          ? (await findPayloads(sql, [row.id])).get(row.id)
          : Payload.stored(row.payload ?? '{}', selection);
      if (!source || !payload) continue;
      const attributes = row.attributes ? (JSON.parse(row.attributes) as Attributes) : null;
      const event: PastEvent = {
        row,
        source,
        ruleInput: {
          eventType: row.eventType ?? '',
          source: source.name,
          issueRef: row.issueRef ?? null,
          attributes,
          payload,
        },
        isHandedOn: undefined,
      };
      for (const backtest of backtests) {
        if (yielder.isDue) {
          await yielder.pause();
          if (signal?.aborted) return;
        }
        const trying = backtest.try(event);
        if (trying) await trying;
      }
    }
  }

  const bounds = await idsInPeriod(sql, 'Event', period);
  bounds.below = Math.min(bounds.below, (await writes.refresh()).lastEvent + 1);
  for (const trial of trials) await trial.start?.();
  let firstId: number | undefined;
  let reportAt = 0;
  for await (const rows of scanHistory(sql, reads, bounds)) {
    await tryPage(rows);
    if (signal?.aborted) return;
    firstId ??= rows[0]!.id;
    if (performance.now() < reportAt) continue;
    const progress = (rows.at(-1)!.id + 1 - firstId) / (bounds.below - firstId);
    yield backtests.map((backtest) => backtest.report(progress));
    reportAt = performance.now() + REPORT_EVERY;
  }
  yield backtests.map((backtest) => backtest.finish(bounds));
}

/** The last report of each, for a caller that shows no progress. Together they take one place. */
export async function finalReports(...given: Parameters<typeof runBacktests>): Promise<Report[]> {
  const release = reserveBacktest(given[0]);
  let reports: Report[] = [];
  try {
    for await (const latest of runBacktests(...given)) reports = latest;
  } finally {
    release();
  }
  return reports;
}
