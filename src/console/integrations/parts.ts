import type { BlueprintsQuery, IntegrationDetailFragment } from '../../generated/console/graphql.js';
import { isObject, type Json, type JsonObject } from '../../model/json/json.js';
import { isSame, listOf, objectOf } from '../forms/json.js';

/** What can be edited on an integration. All of its tabs share one draft of this. */
export interface Parts {
  sources: string[];
  group: string | null;
  feedback: boolean;
  /** Null without a built-in blueprint. */
  parameters: Json;
  /** These two are without a built-in blueprint's checks. */
  filters: Json;
  eventFilters: JsonObject;
  steps: Json[];
  guards: JsonObject;
  destination: Json;
  delivery: JsonObject;
}

export type Blueprint = BlueprintsQuery['blueprints'][number];

/** The settings of what was switched off or away from, which come back with it. */
export type SetAside = Map<string, Json>;

export interface PartProps {
  setAside: SetAside;
  parts: Parts;
  change: (changes: Partial<Parts>) => void;
}

export function partsOf(stored: IntegrationDetailFragment): Parts {
  return {
    sources: stored.sources.map(({ name }) => name),
    group: stored.group ?? null,
    feedback: stored.feedback,
    parameters: stored.parameters ?? null,
    filters: stored.ownFilters ?? null,
    eventFilters: objectOf(stored.ownEventFilters),
    steps: listOf(stored.steps),
    guards: objectOf(stored.guards),
    destination: stored.destination ?? null,
    delivery: objectOf(stored.delivery),
  };
}

/** What a blueprint supplies. A built-in one's filters are `checks`, which cannot be edited away. */
export interface Supplied {
  checks: { filters: Json; eventFilters: JsonObject };
  defaults: Pick<Parts, 'eventFilters' | 'guards' | 'delivery'>;
}

export function suppliedTo(stored: IntegrationDetailFragment, isBuiltIn: boolean): Supplied {
  const { filters = null, event_filters, guards, delivery } = objectOf(stored.blueprintDefaults);
  const eventFilters = objectOf(event_filters);
  return {
    checks: isBuiltIn ? { filters, eventFilters } : { filters: null, eventFilters: {} },
    defaults: { eventFilters: isBuiltIn ? {} : eventFilters, guards: objectOf(guards), delivery: objectOf(delivery) },
  };
}

/** An entry that is merely left out would return to the blueprint's default. */
function switchingOff(defaults: JsonObject, entries: JsonObject): JsonObject {
  return { ...Object.fromEntries(Object.keys(defaults).map((key) => [key, false])), ...entries };
}

/** What was edited, as the API takes it. The rest is left out, so that it can follow a change of parameters. */
export function changesOf(parts: Parts, stored: Parts, { defaults }: Supplied): Partial<Parts> {
  const { retry } = parts.delivery;
  const input: Parts = {
    ...parts,
    eventFilters: switchingOff(defaults.eventFilters, parts.eventFilters),
    guards: switchingOff(defaults.guards, parts.guards),
    delivery: {
      ...switchingOff(defaults.delivery, parts.delivery),
      ...(isObject(retry) && { retry: switchingOff(objectOf(defaults.delivery.retry), retry) }),
    },
  };
  const edited = (Object.keys(parts) as (keyof Parts)[]).filter((key) => !isSame(parts[key], stored[key]));
  return Object.fromEntries(edited.map((key) => [key, input[key]]));
}
