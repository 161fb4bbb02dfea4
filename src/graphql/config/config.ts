import DataLoader from 'dataloader';
import pLimit, { type LimitFunction } from 'p-limit';
import { applyConfig, exportAs, type Applied, type CountedChange } from '../../actions/configure/config.js';
import type { Report } from '../../actions/insight/backtest.js';
import { backtestChanges, CHANGES_AT_ONCE } from '../../actions/insight/planBacktest.js';
import { viewFor } from '../../config/definitions/masking.js';
import { diffDefinitions } from '../../config/plan/plan.js';
import type { YamlText } from '../../config/yaml/syntax.js';
import { obtain, oncePer } from '../../lib/maps.js';
import { InputError } from '../../model/errors.js';
import { ReportRef } from '../insight/backtest.js';
import { builder } from '../support/builder.js';
import type { Context } from '../support/context.js';
import { enumOf } from '../support/enums.js';
import { addMutation, addQuery } from '../support/operations.js';
import { pageSize } from '../support/paging.js';
import { resultType } from '../support/userErrors.js';

const Kind = enumOf('ConfigKind', 'What a configuration file can declare.', {
  source: 'An event source.',
  integration: 'An integration.',
  blueprint: 'A blueprint.',
});

const Action = enumOf('ConfigAction', 'What applying a file does to one thing.', {
  create: 'It is new.',
  update: 'It differs from what is stored.',
  delete: 'The file leaves it out, and `prune` was asked for.',
});

type Backtests = DataLoader<CountedChange, Report | null>;

/** A request's changes are backtested in groups, one after the other, and so take one of the places for backtests. */
const backtestsOf = oncePer<Context, { inTurn: LimitFunction; bySince: Map<unknown, Backtests> }>(() => ({
  inTurn: pLimit(1),
  bySince: new Map(),
}));

function backtestsSince(api: Context, since: number | null | undefined, signal: AbortSignal | undefined): Backtests {
  const { inTurn, bySince } = backtestsOf(api);
  const options = { since, recorded: false, keep: pageSize({}) + 1, below: { newlyBlocked: null, newlyAllowed: null } };
  const run = (changes: readonly CountedChange[]): Promise<(Report | null)[]> =>
    inTurn(() => backtestChanges(api.app, changes, options, signal));
  return obtain(bySince, since, () => new DataLoader(run, { maxBatchSize: CHANGES_AT_ONCE }));
}

const ChangeRef = builder.objectRef<CountedChange>('ConfigChange').implement({
  description: 'One difference between a file and what is stored.',
  fields: (t) => ({
    kind: t.field({ type: Kind, description: 'What kind of thing changes.', resolve: ({ kind }) => kind }),
    name: t.string({ description: 'Its name.', resolve: ({ name }) => name }),
    action: t.field({ type: Action, description: 'What happens to it.', resolve: ({ action }) => action }),
    renamedFrom: t.string({
      nullable: true,
      description: "The name that it had, if this update renames it. A source's ingest address changes with its name.",
      resolve: ({ name, before }) => (before?.name === name ? null : before?.name),
    }),
    discards: t.exposeInt('discards', {
      description: 'How many pending, held and failed deliveries are discarded by deleting it.',
    }),
    diff: t.string({
      description:
        'The difference as YAML, each line marked with `+`, `-` or a space. For all but an admin key, destinations are masked.',
      resolve: ({ before, after }, _, { api }) => {
        const view = viewFor(api.principal);
        return diffDefinitions(before && view(before), after && view(after));
      },
    }),
    backtest: t.field({
      type: ReportRef,
      nullable: true,
      description:
        'In a plan, what this change alone would have made of stored events. Null when it changes no rule, or needs a source that is not stored under that name.',
      args: { since: t.arg({ type: 'DateTime', description: 'Only events received at or after this time.' }) },
      resolve: (change, { since }, { api, request }) => backtestsSince(api, since, request?.signal).load(change),
    }),
  }),
});

const ApplyPayload = resultType<Applied>('ApplyConfigPayload', 'The result of applying or planning a file.', (t) => ({
  changes: t.field({
    type: [ChangeRef],
    description: 'Empty when the file is in force already.',
    resolve: ({ changes }) => changes ?? [],
  }),
  notCompared: t.stringList({
    description:
      'The declared integrations and blueprints with values that are masked for this key. A difference in those values is not among `changes`.',
    resolve: ({ notCompared }) => notCompared ?? [],
  }),
}));

const FileInput = builder.inputType('ConfigFileInput', {
  description: 'One of the files of a configuration.',
  fields: (t) => ({
    name: t.string({ description: 'What errors call it.' }),
    yaml: t.string({ required: true, description: 'Its text.' }),
  }),
});

function filesOf({ yaml, files }: { yaml?: string | null; files?: YamlText[] | null }): YamlText[] {
  if ((yaml == null) === (files == null)) throw new InputError('Give either yaml or files.');
  return files ?? [{ yaml: yaml ?? '' }];
}

const ApplyInput = builder.inputType('ApplyConfigInput', {
  description: 'A configuration file, and how to apply it.',
  fields: (t) => ({
    yaml: t.string({
      description: 'Sources, integrations, blueprints and manifests, in one or more documents.',
    }),
    files: t.field({ type: [FileInput], description: 'In place of `yaml`, several files that are read as one.' }),
    plan: t.boolean({ defaultValue: false, description: 'Only show what would change.' }),
    prune: t.boolean({ defaultValue: false, description: 'Also delete whatever the file leaves out.' }),
    discard: t.boolean({
      defaultValue: false,
      description: 'Let `prune` discard deliveries. Without it, such a prune is refused.',
    }),
  }),
});

addMutation('applyConfig', {
  type: ApplyPayload,
  description: 'Creates and updates what the YAML describes, all or nothing. Applying it again changes nothing.',
  input: { type: ApplyInput, description: 'The file.' },
  run: ({ plan, prune, discard, ...given }, { app, author }) =>
    applyConfig(app, { author }, filesOf(given), { plan, prune, discard }),
});

addQuery('planConfig', {
  type: ApplyPayload,
  description:
    'What applyConfig would change, whatever `plan` says. Only an admin key has settings checked with an outside service.',
  input: { type: ApplyInput, description: 'The file.' },
  run: ({ prune, ...given }, { app, author, principal }) =>
    applyConfig(app, { author }, filesOf(given), { plan: true, prune, isReader: principal.role !== 'admin' }),
});

builder.queryField('exportConfig', (t) =>
  t.string({
    description:
      'The whole configuration as YAML that applyConfig takes. It holds no secret value, and for all but an admin key destinations are masked.',
    resolve: (_, __, { api }) => exportAs(api.app.catalog, viewFor(api.principal)),
  }),
);
