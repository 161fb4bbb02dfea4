// The values that a source's rules and guards name, for a field that is looked up one value at a time.
import type { Condition } from '../../filters/language/condition.js';
import { integrationCondition } from '../../filters/language/integrationFilters.js';
import { sourceConditions } from '../../filters/language/sourceFilters.js';
import { valuesNamed } from '../../filters/match/selection.js';
import { sourceKind } from '../../kinds/sources/index.js';
import { oncePer, oncePerVersion } from '../../lib/maps.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Integration } from '../catalog/resources.js';
import { conditionsOf } from '../guard/reads.js';

const testedBy = oncePer(({ definition, guards }: Integration): Condition[] => [
  integrationCondition(definition),
  ...conditionsOf(guards.all, 'signals'),
  ...conditionsOf(guards.all, 'conditions'),
]);

function namedOn(catalog: Catalog, sourceId: number): string[] {
  const source = catalog.sources.withId(sourceId);
  if (!source) return [];
  const { name, definition } = source;
  const field = sourceKind(definition.type).service?.lookUp.addsNamed;
  if (!field) return [];
  const { include, exclude } = sourceConditions(definition.filters);
  const integrations = catalog.integrations.all().filter((each) => each.definition.sources.includes(name));
  const conditions = [...include, ...exclude, ...integrations.flatMap(testedBy)];
  return [...new Set(conditions.flatMap((condition) => valuesNamed(condition, field)))].sort();
}

/** The function that it gives follows the configuration, and is cheap enough to call for each event. */
export function namedValues(catalog: Catalog, sourceId: number): () => readonly string[] {
  const valuesIn = oncePerVersion((current: Catalog) => namedOn(current, sourceId));
  return () => valuesIn(catalog);
}
