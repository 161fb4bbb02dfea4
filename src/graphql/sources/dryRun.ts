import { dryRun, USUAL_DAYS, type DryRun, type DryRunResult } from '../../actions/intake/dryRun.js';
import { testConnection } from '../../actions/intake/pollingDraft.js';
import { LIMITS } from '../../model/limits.js';
import { SAMPLE_EVENTS } from '../../pipeline/poll/samples.js';
import { CallEstimateRef } from '../insight/callEstimate.js';
import { WarningRef } from '../insight/lint.js';
import { IntegrationInput } from '../integrations/integrationMutations.js';
import { builder, type InputFields } from '../support/builder.js';
import { addMutation } from '../support/operations.js';
import { resultType } from '../support/userErrors.js';
import { FiltersInput } from './filters.js';
import { ABOUT_SOURCE, SourceType } from './source.js';

const connectionFields = (t: InputFields) => ({
  sourceType: t.field({ type: SourceType, required: true, description: 'A kind that can be polled.' }),
  configuration: t.field({ type: 'JSON', required: true, description: ABOUT_SOURCE.configuration }),
  secretName: t.string({
    description: `${ABOUT_SOURCE.secretName} Left out: the server's GITHUB_TOKEN or GH_TOKEN, for github.com only.`,
  }),
});

const TestInput = builder.inputType('TestConnectionInput', {
  description: "A source's settings, which need not be stored.",
  fields: connectionFields,
});

const TestPayload = resultType<{ found: string[] }>('TestConnectionPayload', 'What the settings reach.', (t) => ({
  found: t.stringList({
    description: 'The repositories, as `owner/name`, or the key of the project. Empty when there are userErrors.',
    resolve: ({ found = [] }) => found,
  }),
}));

const DryRunInput = builder.inputType('DryRunFiltersInput', {
  description: "A source's settings and rules, which need not be stored.",
  fields: (t) => ({
    ...connectionFields(t),
    filters: t.field({
      type: FiltersInput,
      required: true,
      description: 'The rules. A list that is left out is empty.',
    }),
    days: t.int({ description: `How far to look back: 1 to ${LIMITS.dryRunDays}. Left out: ${USUAL_DAYS}.` }),
    sourceId: t.id({ description: 'The id or name of a source whose enrichment and name the events are to have.' }),
    integration: t.field({ type: IntegrationInput, description: 'An integration whose calls `estimate` counts.' }),
  }),
});

const ResultRef = builder.objectRef<DryRunResult>('DryRunResult').implement({
  description: 'One event of a dry run, and the verdict on it.',
  fields: (t) => ({
    eventType: t.exposeString('eventType', { description: 'Such as `issue-created`.' }),
    issueRef: t.exposeString('issueRef', {
      nullable: true,
      description: 'The issue or pull request that it is about.',
    }),
    summary: t.exposeString('summary', { description: 'One line for people.' }),
    occurredAt: t.expose('occurredAt', { type: 'DateTime', description: 'When it happened.' }),
    allowed: t.exposeBoolean('allowed', { description: 'Whether the rules let it through.' }),
    matchedRule: t.exposeString('matchedRule', { nullable: true, description: 'What blocked it. Null when allowed.' }),
    payload: t.field({
      type: 'JSON',
      nullable: true,
      description: 'Its data, as the rules saw it.',
      resolve: ({ payload }, _, { api }) => {
        api.spend(0, payload.text.length);
        return payload;
      },
    }),
  }),
});

const DryRunPayload = resultType<DryRun>('DryRunFiltersPayload', 'What rules make of recent events.', (t) => ({
  results: t.field({
    type: [ResultRef],
    description: 'Newest first.',
    resolve: ({ results = [] }, _, { api }) => api.counted(results),
  }),
  totalEvaluated: t.int({ description: 'How many results there are.', resolve: ({ results = [] }) => results.length }),
  totalAllowed: t.int({ description: 'How many are allowed.', resolve: ({ totalAllowed = 0 }) => totalAllowed }),
  totalBlocked: t.int({
    description: 'How many are blocked.',
    resolve: ({ results = [], totalAllowed = 0 }) => results.length - totalAllowed,
  }),
  truncated: t.boolean({
    description: `Whether older events were left out, to keep within ${SAMPLE_EVENTS} events and 48 MB of payloads.`,
    resolve: ({ truncated = false }) => truncated,
  }),
  warnings: t.field({
    type: [WarningRef],
    description: 'Source rules that these events suggest are mistakes.',
    resolve: ({ warnings = [] }) => warnings,
  }),
  notes: t.stringList({
    description: 'What the service withheld or warned of while the events were fetched.',
    resolve: ({ notes = [] }) => notes,
  }),
  estimate: t.expose('estimate', {
    type: CallEstimateRef,
    nullable: true,
    description: 'The calls that `integration` would have made for the allowed events. Null when none was given.',
  }),
}));

addMutation('testConnection', {
  type: TestPayload,
  description: 'Checks that a credential and a configuration can be polled with. Stores nothing.',
  input: { type: TestInput, description: 'The settings.' },
  run: async (input, { app }) => ({ found: await testConnection(app, input) }),
});

addMutation('dryRunFilters', {
  type: DryRunPayload,
  description:
    `Tries unsaved filters on the last ${USUAL_DAYS} days, fetched live from the service. Stores nothing. ` +
    'For a minute afterwards, a run with other rules uses the same events and makes no request.',
  input: { type: DryRunInput, description: 'The settings and the rules.' },
  run: (input, { app }) => dryRun(app, input),
});
