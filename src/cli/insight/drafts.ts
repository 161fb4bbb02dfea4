// Rules to try: those of a file that has not been applied, or else the saved ones.
import { parseConfig } from '../../config/document.js';
import { EMPTY_STATE, type Definitions } from '../../config/state.js';
import {
  ExportConfigDocument,
  type EventSourceFiltersInput,
  type FilterRuleInput,
  type FilterRuleType,
  type IntegrationInput,
} from '../../generated/cli/graphql.js';
import type { FilterRule, IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import { found, type Api } from '../client/api.js';
import { within } from '../failure.js';
import { nameOf, readText } from '../files/text.js';

export class Drafts {
  readonly saved: Definitions;
  readonly #unsaved: Definitions;

  private constructor(saved: Definitions, unsaved: Definitions) {
    this.saved = saved;
    this.#unsaved = unsaved;
  }

  static async load(api: Api, file: string | undefined): Promise<Drafts> {
    const saved = parseConfig(await api.run(ExportConfigDocument, {}), EMPTY_STATE);
    if (file === undefined) return new Drafts(saved, EMPTY_STATE);
    const parsed = await within(nameOf(file), async () =>
      parseConfig(await readText(file), { ...saved, secrets: null }),
    );
    return new Drafts(saved, { ...parsed, integrations: new Map([...parsed.followers, ...parsed.integrations]) });
  }

  source(name: string): SourceDefinition {
    return found(this.#unsaved.sources.get(name) ?? this.saved.sources.get(name), 'source', name);
  }

  integration(name: string): IntegrationDefinition {
    return found(this.#unsaved.integrations.get(name) ?? this.saved.integrations.get(name), 'integration', name);
  }
}

function ruleInput(rule: FilterRule): FilterRuleInput {
  return { ...rule, type: rule.type.toUpperCase().replace('-', '_') as FilterRuleType };
}

export function filtersInput({ filters }: SourceDefinition): EventSourceFiltersInput {
  return { include: filters.include.map(ruleInput), exclude: filters.exclude.map(ruleInput) };
}

/** Without its destination, which a trial does not call, and whose secrets may not be stored yet. */
export function integrationInput(definition: IntegrationDefinition): IntegrationInput {
  const { name, sources, filters, event_filters: eventFilters, steps, guards, delivery } = definition;
  return { name, sources, filters, eventFilters, steps, guards, delivery };
}
