import type { IntegrationDefinition } from '../../model/definitions.js';
import { leaf } from '../match/operators.js';
import type { Condition } from './condition.js';
import { SOURCE_FIELD, TYPE_FIELD } from './field.js';
import { parseCondition } from './parseCondition.js';

export type IntegrationFilters = Pick<IntegrationDefinition, 'filters' | 'event_filters'>;

export interface IntegrationStages {
  global: Condition | null;
  byType: Map<string, Condition>;
}

export function integrationStages({ filters, event_filters }: IntegrationFilters): IntegrationStages {
  const byType = new Map<string, Condition>();
  for (const [type, filter] of Object.entries(event_filters ?? {})) {
    byType.set(type, parseCondition(filter, ['event_filters', type]));
  }
  return { global: filters == null ? null : parseCondition(filters, ['filters']), byType };
}

/** Holds for events of the integration's sources that pass its global filter and the filter for their type. */
export function integrationCondition(definition: IntegrationFilters & { sources: string[] }): Condition {
  const { global, byType } = integrationStages(definition);
  const rules: Condition[] = [leaf(SOURCE_FIELD, 'in', definition.sources, ['sources'])];
  if (global) rules.push(global);
  if (byType.size > 0) {
    const path = ['event_filters'];
    const otherType = leaf(TYPE_FIELD, 'in', [...byType.keys()], path, { negated: true });
    const filtered = [...byType].map(([type, filter]): Condition => ({
      kind: 'all',
      rules: [leaf(TYPE_FIELD, 'equals', type, filter.path), filter],
      path: filter.path,
    }));
    rules.push({ kind: 'any', rules: [otherType, ...filtered], path });
  }
  return { kind: 'all', rules, path: [] };
}
