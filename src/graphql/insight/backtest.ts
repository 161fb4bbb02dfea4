import { Backtest, type Flip, type FlipList, type Report, type Totals } from '../../actions/insight/backtest.js';
import { finalReports, MOST_BACKTESTS, reserveBacktest, runBacktests } from '../../actions/insight/backtestRun.js';
import { draftOf } from '../../actions/insight/draft.js';
import { checkPeriod } from '../../actions/period.js';
import type { RuleHit } from '../../filters/explain/ruleHits.js';
import { builder } from '../support/builder.js';
import { Context, type App } from '../support/context.js';
import { enumOf } from '../support/enums.js';
import { afterNumber, connectionOf, pageOf, pageSize } from '../support/paging.js';
import { EventRef } from '../support/refs.js';
import { attempt, resultType, type Attempted } from '../support/userErrors.js';
import { CallEstimateRef } from './callEstimate.js';
import { draftFields } from './draft.js';
import { WarningRef } from './lint.js';

const Baseline = enumOf('BacktestBaseline', 'What a backtest compares with.', {
  saved: 'What the saved rules make of each event. The difference is the effect of your edit alone.',
  recorded: "Each event's latest decision. For source filters only.",
});

const BacktestInput = builder.inputType('BacktestInput', {
  description: 'Rules to try, of a source or of an integration, and the stored events to try them on.',
  fields: (t) => ({
    ...draftFields(t),
    since: t.field({ type: 'DateTime', description: 'Only events received at or after this time.' }),
    until: t.field({ type: 'DateTime', description: 'Only events received before this time.' }),
    baseline: t.field({ type: Baseline, description: 'What `before` means. Left out: SAVED.' }),
    first: t.int({ description: 'The page size of `newlyBlocked` and `newlyAllowed`. Left out: 50.' }),
    newlyBlockedAfter: t.string({ description: 'The `endCursor` of the page of `newlyBlocked` before.' }),
    newlyAllowedAfter: t.string({ description: 'The `endCursor` of the page of `newlyAllowed` before.' }),
  }),
});

const TotalsRef = builder.objectRef<Totals>('BacktestTotals').implement({
  description: 'What one set of rules makes of the events.',
  fields: (t) => ({
    allowed: t.exposeInt('allowed', { description: 'For an integration: those that pass its filters and steps.' }),
    blocked: t.exposeInt('blocked', { description: 'The other events.' }),
    calls: t.expose('calls', {
      type: CallEstimateRef,
      nullable: true,
      description: 'For an integration, once the backtest is done. Null before for one that is not saved.',
    }),
  }),
});

const RuleHitRef = builder.objectRef<RuleHit>('RuleHit').implement({
  description: 'How often one rule matched.',
  fields: (t) => ({
    path: t.stringList({
      description: 'Where the rule is, such as `["exclude", "0"]` or `["filters", "rules", "1"]`.',
      resolve: ({ path }) => path.map(String),
    }),
    description: t.exposeString('description', { description: 'The rule in words.' }),
    hits: t.exposeInt('hits', { description: 'The events that it matched, whether or not it decided them.' }),
  }),
});

const FlipConnection = connectionOf(
  builder.objectRef<Flip>('Flip').implement({
    description: 'An event that the rules before and after disagree on.',
    fields: (t) => ({
      event: t.field({
        type: EventRef,
        nullable: true,
        description: 'Null if it was pruned meanwhile.',
        resolve: ({ eventId }, _, { api }) => api.load.event.load(eventId),
      }),
      reason: t.exposeString('reason', { description: 'What blocks it now, or what blocked it before.' }),
    }),
  }),
);

export const ReportRef = builder.objectRef<Report>('BacktestReport').implement({
  description: 'What a backtest has found so far.',
  fields: (t) => {
    const count = (list: FlipList) =>
      t.int({ description: `The length of \`${list}\` over all pages.`, resolve: (report) => report[list].count });
    const page = (list: FlipList, description: string) =>
      t.field({
        type: FlipConnection,
        description: `${description}, newest first. For the next page, run it again with \`${list}After\`.`,
        resolve: ({ options: { keep, below }, [list]: flips }, _, { api: { app, principal } }) => {
          const paging = { first: keep - 1, after: below[list]?.toString() };
          // Over server-sent events all reports share one context, whose row limit a long backtest would reach.
          return pageOf(new Context(app, principal), paging, flips.newest, ({ eventId }) => eventId);
        },
      });
    return {
      done: t.exposeBoolean('done', { description: 'Whether this is the final report.' }),
      progress: t.exposeFloat('progress', { description: 'An estimate, from 0 to 1.' }),
      events: t.exposeInt('events', {
        description: "The events tried. For an integration: those that its sources' saved filters hand on.",
      }),
      before: t.expose('before', { type: TotalsRef, description: 'Under the baseline.' }),
      after: t.expose('after', { type: TotalsRef, description: 'Under the rules given.' }),
      rules: t.expose('rules', { type: [RuleHitRef], description: 'Each of the rules given, in the order written.' }),
      newlyBlockedCount: count('newlyBlocked'),
      newlyAllowedCount: count('newlyAllowed'),
      newlyBlocked: page('newlyBlocked', 'Events allowed before and blocked after'),
      newlyAllowed: page('newlyAllowed', 'Events blocked before and allowed after'),
      warnings: t.field({
        type: [WarningRef],
        description: 'Lint against the latest events of the period. Empty until the backtest is done.',
        resolve: ({ warnings }) => warnings(),
      }),
    };
  },
});

type Result = Attempted<{ report: Report }>;

const ResultRef = resultType<{ report: Report }>('BacktestResult', 'A report, or why there is none.', (t) => ({
  report: t.expose('report', { type: ReportRef, nullable: true, description: 'Null when there are userErrors.' }),
}));

type Input = typeof BacktestInput.$inferInput;

function backtestOf(app: App, input: Input): Backtest {
  checkPeriod(input);
  return new Backtest(app, draftOf(app, input), {
    since: input.since,
    until: input.until,
    recorded: input.baseline === 'recorded',
    keep: pageSize(input) + 1,
    below: {
      newlyBlocked: afterNumber({ after: input.newlyBlockedAfter }),
      newlyAllowed: afterNumber({ after: input.newlyAllowedAfter }),
    },
  });
}

async function* results(app: App, input: Input, signal: AbortSignal): AsyncGenerator<[Result]> {
  const { backtest, userErrors } = await attempt(() => ({ backtest: backtestOf(app, input) }));
  if (!backtest) yield [{ userErrors }];
  else for await (const [report] of runBacktests(app, [backtest], input, signal)) yield [{ report, userErrors }];
}

const ABOUT = `Tries rules on stored events, and changes nothing. At most ${MOST_BACKTESTS} run at once.`;
const args = builder.args((t) => ({
  input: t.field({ type: BacktestInput, required: true, description: 'The rules and the period.' }),
}));

builder.queryField('backtest', (t) =>
  t.field({
    type: ResultRef,
    description: `${ABOUT} For progress, use the subscription.`,
    args,
    resolve: (_, { input }, { api: { app }, request }) =>
      attempt(async () => {
        const [report] = await finalReports(app, [backtestOf(app, input)], input, request?.signal);
        return { report };
      }),
  }),
);

builder.subscriptionField('backtest', (t) =>
  t.field({
    type: ResultRef,
    description: `${ABOUT} It reports a few times a second, and ends after \`done\`. Unsubscribe to cancel it.`,
    args,
    subscribe: (_, { input }, { api }) =>
      api.app.streams.open(api.principal, (signal) => {
        signal.addEventListener('abort', reserveBacktest(api.app));
        return results(api.app, input, signal);
      }),
    resolve: (result: Result) => result,
  }),
);
