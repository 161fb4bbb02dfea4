// Rules that may not be saved, beside the saved ones that they would replace.
import { reviseIntegration } from '../../config/definitions/integration.js';
import { parseSourceFilters, type RuleList } from '../../filters/language/sourceFilters.js';
import type { IntegrationDefinition, SourceFilters } from '../../model/definitions.js';
import { InputError } from '../../model/errors.js';
import type { Integration, Source } from '../../pipeline/catalog/resources.js';
import type { Services } from '../../pipeline/services.js';
import { draftIntegration } from '../configure/integrations.js';
import { integrationPatch, type Patch } from '../configure/patch.js';
import { checkSettings } from '../configure/references.js';
import { requireIntegration, requireSource } from '../lookup.js';

export type GivenLists = Partial<Record<RuleList, unknown>>;

export interface DraftInput {
  sourceId?: string | null;
  filters?: GivenLists | null;
  integrationId?: string | null;
  integration?: Patch | null;
  changes?: Patch | null;
}

export interface SourceDraft {
  source: Source;
  filters: SourceFilters;
}

export interface IntegrationDraft {
  saved: Integration | null;
  definition: IntegrationDefinition;
}

export type Draft = SourceDraft | IntegrationDraft;

/** A null list is left out too: only an empty one removes rules. */
export function withLists(saved: SourceFilters, { include, exclude }: GivenLists): Patch {
  return { include: include ?? saved.include, exclude: exclude ?? saved.exclude };
}

export function draftOf(
  services: Services,
  { sourceId, filters, integrationId, integration, changes }: DraftInput,
): Draft {
  const isSource = (sourceId ?? filters) != null;
  const isIntegration = (integrationId ?? integration ?? changes) != null;
  if (isSource === isIntegration)
    throw new InputError('Give either a source (sourceId) or an integration (integrationId, integration or both).');
  if (isSource) {
    if (sourceId == null) throw new InputError('Say which source these filters are for.', ['sourceId']);
    const source = requireSource(services, sourceId);
    return { source, filters: parseSourceFilters(withLists(source.definition.filters, filters ?? {}), ['filters']) };
  }

  if (changes && (integration || integrationId == null))
    throw new InputError('Give changes with an integrationId, and without a whole integration.', ['changes']);
  const saved = integrationId == null ? null : requireIntegration(services, integrationId);
  const path = [integration ? 'integration' : 'changes'];
  const definition =
    saved && !integration
      ? reviseIntegration(saved.definition, integrationPatch(changes ?? {}), path)
      : draftIntegration(services, integration ?? {}, path);
  // Any key may try a draft.
  checkSettings(definition, saved?.definition, path, true);
  for (const [position, name] of definition.sources.entries()) {
    if (!services.catalog.sources.named(name))
      throw new InputError(`No source is named "${name}".`, [...path, 'sources', position]);
  }
  return { saved, definition };
}
