import type { InputFieldRef } from '@pothos/core';
import type { DraftInput } from '../../actions/insight/draft.js';
import { IntegrationChangesInput, IntegrationInput } from '../integrations/integrationMutations.js';
import { FiltersInput } from '../sources/filters.js';
import type { InputFields, SchemaTypes } from '../support/builder.js';

type DraftFields = { [Key in keyof DraftInput]-?: InputFieldRef<SchemaTypes, DraftInput[Key]> };

/** The input fields that name rules to try: those of a source, or those of an integration. */
export const draftFields = (t: InputFields): DraftFields => ({
  sourceId: t.id({ description: 'For source filters: the source, by id or name.' }),
  filters: t.field({
    type: FiltersInput,
    description: 'With `sourceId`: unsaved rules. A list that is left out stays as it is saved.',
  }),
  integrationId: t.id({ description: 'For a saved integration: its id or name.' }),
  changes: t.field({ type: IntegrationChangesInput, description: 'With `integrationId`: unsaved changes to it.' }),
  integration: t.field({
    type: IntegrationInput,
    description: 'A whole unsaved integration. With `integrationId`, it stands in for that one.',
  }),
});
