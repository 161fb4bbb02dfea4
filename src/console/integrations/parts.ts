import type { IntegrationPartsFragment } from '../../generated/console/graphql.js';
import type { Json, JsonObject } from '../../model/json.js';
import { listOf, objectOf, textOf } from '../ui/forms.js';

/** What can be edited on an integration. All of its tabs share one draft of this. */
export interface Parts {
  sources: string[];
  filters: Json;
  eventFilters: JsonObject;
  steps: Json[];
  guards: JsonObject;
  destination: Json;
  delivery: JsonObject;
}

export interface PartProps {
  parts: Parts;
  change: (changes: Partial<Parts>) => void;
}

export function partsOf(stored: IntegrationPartsFragment): Parts {
  return {
    sources: stored.sources.map(({ name }) => name),
    filters: stored.filters ?? null,
    eventFilters: objectOf(stored.eventFilters),
    steps: listOf(stored.steps),
    guards: objectOf(stored.guards),
    destination: stored.destination ?? null,
    delivery: objectOf(stored.delivery),
  };
}

export function describeDestination(destination: Json | undefined): string {
  const { type, url, urlSecret, source } = objectOf(destination);
  if (type === 'webhook') return `Webhook to ${URL.parse(textOf(url))?.host ?? textOf(urlSecret)}`;
  if (type === 'source') return `Into source ${textOf(source)}`;
  return type === 'slack' ? 'Slack' : 'Pulled by a consumer';
}
