import type { Limit } from '../../kinds/guards/contract.js';
import { DAY } from '../../model/duration.js';
import { fromMillionths } from '../../model/money.js';
import type { Integration } from '../../pipeline/catalog/resources.js';
import { accountOf, inUnit, measureOf, windowOf } from '../../pipeline/guard/ledger.js';
import { sharingOf } from '../../pipeline/guard/sharing.js';
import { balanceAfter, type Sharing } from '../../pipeline/guard/storedLedger.js';
import { chargesBy, type Spent } from '../../store/tables/charges.js';
import { builder } from '../support/builder.js';
import type { App } from '../support/context.js';
import { checkedCount } from '../support/paging.js';
import { IntegrationRef } from '../support/refs.js';

interface Allowance {
  guard: string;
  limit: Limit;
  sharing: Sharing;
}

function allowancesOf({ catalog }: App, integration: Integration): Allowance[] {
  const sharing = sharingOf(catalog, integration);
  return sharing.guards.all.flatMap(({ name, limits = [] }) =>
    limits.map((limit) => ({ guard: name, limit, sharing })),
  );
}

async function useOf(
  { store }: App,
  { limit, sharing }: Allowance,
  value = '',
): Promise<{ used: number; growsAt: number | null }> {
  const since = store.writes.now() - windowOf(limit);
  const { used, reserved, oldest } = await balanceAfter(store.sql, sharing, limit, accountOf(limit.by, value), since);
  return { used: inUnit(limit, used + reserved), growsAt: oldest && oldest + windowOf(limit) };
}

const ABOUT_USED = 'What runs that ended within the window have used, with those under way or about to start.';
const ABOUT_GROWTH = 'When the oldest of them leaves the window.';
const ABOUT_WINDOW = 'The length of the rolling window, such as `1d`.';

const usedBy = (limit: Limit, spent: Spent): number => inUnit(limit, spent[measureOf(limit)]);

const ValueRef = builder.objectRef<{ value: string; runs: number; used: number }>('AllowanceValue').implement({
  description: "What one value of a limit's `by` has used in the window.",
  fields: (t) => ({
    value: t.string({
      nullable: true,
      description: 'Null for events without the field.',
      resolve: ({ value }) => value || null,
    }),
    runs: t.exposeInt('runs', { description: 'How many runs.' }),
    used: t.exposeFloat('used', { description: "In the limit's unit." }),
  }),
});

const DayRef = builder.objectRef<{ start: number; runs: number; used: number }>('AllowanceDay').implement({
  description: 'What was used on one day, by all values together.',
  fields: (t) => ({
    start: t.expose('start', { type: 'DateTime', description: 'Its midnight, in UTC.' }),
    runs: t.exposeInt('runs', { description: 'The runs that ended on it. Today includes those under way.' }),
    used: t.exposeFloat('used', { description: "In the limit's unit." }),
  }),
});

const AllowanceRef = builder.objectRef<Allowance>('Allowance').implement({
  description: "One limit of a guard, and how much of it is used. In a group, that includes the other members' runs.",
  fields: (t) => ({
    guard: t.exposeString('guard', { description: "The guard's key, such as `spend`." }),
    limit: t.float({
      description: 'Runs or, with an `estimate`, cost.',
      resolve: ({ limit }) => inUnit(limit, limit.most),
    }),
    per: t.string({ description: ABOUT_WINDOW, resolve: ({ limit }) => limit.per }),
    estimate: t.float({
      nullable: true,
      description: 'What a run is taken to cost until it reports. Null when the limit counts runs.',
      resolve: ({ limit: { estimate } }) => estimate && fromMillionths(estimate),
    }),
    by: t.string({
      nullable: true,
      description: 'The field each of whose values has the whole limit.',
      resolve: ({ limit }) => limit.by,
    }),
    used: t.float({
      nullable: true,
      description: `${ABOUT_USED} Null with \`by\`: see \`values\`.`,
      resolve: async (allowance, _, { api }) => (allowance.limit.by ? null : (await useOf(api.app, allowance)).used),
    }),
    growsAt: t.field({
      type: 'DateTime',
      nullable: true,
      description: ABOUT_GROWTH,
      resolve: async (allowance, _, { api }) => (allowance.limit.by ? null : (await useOf(api.app, allowance)).growsAt),
    }),
    values: t.field({
      type: [ValueRef],
      description: 'With `by`, the values that have used the most.',
      args: { first: t.arg.int({ defaultValue: 20, description: 'How many.' }) },
      resolve: async ({ limit, sharing }, { first }, { api }) => {
        if (!limit.by) return [];
        const { sql, writes } = api.app.store;
        const prefix = accountOf(limit.by, '');
        const since = writes.now() - windowOf(limit);
        const count = checkedCount(first ?? 20, 'first');
        const spent = await chargesBy(sql, sharing.sharedWith, prefix, since, measureOf(limit), count);
        return api.counted(spent).map((row) => ({
          value: String(row.key).slice(prefix.length),
          runs: row.runs,
          used: usedBy(limit, row),
        }));
      },
    }),
    days: t.field({
      type: [DayRef],
      description: 'The latest days, oldest first, as far back as retention has kept them.',
      args: { last: t.arg.int({ defaultValue: 14, description: 'How many, today included.' }) },
      resolve: async ({ limit, sharing }, { last }, { api }) => {
        const { sql, writes } = api.app.store;
        const [now, length] = [writes.now(), checkedCount(last ?? 14, 'last')];
        const firstDay = Math.floor(now / DAY) - length + 1;
        api.spend(length);
        const prefix = accountOf(limit.by, '');
        const spent = await chargesBy(sql, sharing.sharedWith, prefix, firstDay * DAY - 1, { dayAt: now }, length);
        const byDay = new Map(spent.map((row) => [row.key, row]));
        return Array.from({ length }, (_, index) => {
          const row = byDay.get(firstDay + index);
          return { start: (firstDay + index) * DAY, runs: row?.runs ?? 0, used: row ? usedBy(limit, row) : 0 };
        });
      },
    }),
  }),
});

const BudgetRef = builder
  .objectRef<{ limit: number; per: string; used: number; growsAt: number | null }>('Budget')
  .implement({
    description: 'How much of its budget an integration has used.',
    fields: (t) => ({
      limit: t.exposeInt('limit', { description: 'Runs allowed in one window.' }),
      per: t.exposeString('per', { description: ABOUT_WINDOW }),
      used: t.exposeInt('used', { description: ABOUT_USED }),
      growsAt: t.expose('growsAt', { type: 'DateTime', nullable: true, description: ABOUT_GROWTH }),
    }),
  });

builder.objectFields(IntegrationRef, (t) => ({
  allowances: t.field({
    type: [AllowanceRef],
    description: 'Each limit of its guards, with what has been used of it.',
    resolve: (integration, _, { api }) => allowancesOf(api.app, integration),
  }),
  budget: t.field({
    type: BudgetRef,
    nullable: true,
    description: 'Null when no budget counts all its runs.',
    resolve: async (integration, _, { api: { app } }) => {
      const found = allowancesOf(app, integration).find(({ limit }) => (limit.by ?? limit.estimate) === undefined);
      return found && { limit: found.limit.most, per: found.limit.per, ...(await useOf(app, found)) };
    },
  }),
}));
