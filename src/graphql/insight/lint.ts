import { draftOf, type Draft } from '../../actions/insight/draft.js';
import { lintDraft } from '../../actions/insight/lint.js';
import type { Warning, WarningKind } from '../../filters/lint/lint.js';
import { IntegrationPayload, KeyPayload } from '../integrations/integrationMutations.js';
import { SourcePayload } from '../sources/sourceMutations.js';
import { builder } from '../support/builder.js';
import type { App } from '../support/context.js';
import { enumOf } from '../support/enums.js';
import { addQuery } from '../support/operations.js';
import { resultType } from '../support/userErrors.js';
import { draftFields } from './draft.js';

const WarningKindRef = enumOf<WarningKind>('WarningKind', 'The mistakes that lint looks for.', {
  'unresolved-path': 'No sampled event has the field.',
  'wrong-type': 'The field never has the type that the rule is for.',
  'unseen-event-type': 'No sampled event has the type.',
  'blocks-everything': 'No sampled event gets through.',
  'no-issue': 'A guard goes by issue, and sampled events have none.',
});

export const WarningRef = builder.objectRef<Warning>('Warning').implement({
  description: 'A rule that is valid, but that real traffic suggests is a mistake.',
  fields: (t) => ({
    kind: t.expose('kind', { type: WarningKindRef, description: 'What looks wrong.' }),
    message: t.exposeString('message', { description: 'For people, with the nearest name seen where there is one.' }),
    path: t.stringList({
      description: 'Where the rule is, such as `["exclude", "0"]` or `["filters", "rules", "1"]`. Empty: all of them.',
      resolve: ({ path }) => path.map(String),
    }),
  }),
});

async function warningsOn(app: App, saved: Draft | undefined): Promise<Warning[]> {
  return saved ? (await lintDraft(app, saved)).warnings : [];
}

const ABOUT_WARNINGS = 'What recent traffic suggests is wrong with its filters. They are saved all the same.';

builder.objectField(SourcePayload, 'warnings', (t) =>
  t.field({
    type: [WarningRef],
    description: ABOUT_WARNINGS,
    resolve: ({ eventSource: source }, _, { api }) =>
      warningsOn(api.app, source && { source, filters: source.definition.filters }),
  }),
);

for (const payload of [IntegrationPayload, KeyPayload]) {
  builder.objectField(payload, 'warnings', (t) =>
    t.field({
      type: [WarningRef],
      description: ABOUT_WARNINGS,
      resolve: ({ integration: saved }, _, { api }) =>
        warningsOn(api.app, saved && { saved, definition: saved.definition }),
    }),
  );
}

const LintInput = builder.inputType('LintFiltersInput', {
  description: 'The filters to lint: those of a source, or those of an integration.',
  fields: draftFields,
});

const LintResult = resultType<{ warnings: Warning[]; sampled: number }>('LintResult', 'What lint found.', (t) => ({
  warnings: t.field({ type: [WarningRef], description: 'At most 50.', resolve: ({ warnings }) => warnings ?? [] }),
  sampled: t.int({
    description: 'How many events they were checked against. With none, there are no warnings.',
    resolve: ({ sampled }) => sampled ?? 0,
  }),
}));

addQuery('lintFilters', {
  type: LintResult,
  description: 'Checks saved or unsaved filters against a sample of recent events. Stores nothing.',
  input: { type: LintInput, description: 'The filters.' },
  run: (input, { app }) => lintDraft(app, draftOf(app, input)),
});
