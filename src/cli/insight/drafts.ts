// Rules to try: those of a file that has not been applied, or else the saved ones.
import { parseConfig, readExport, type Reading } from '../../config/plan/document.js';
import type { Definitions } from '../../config/plan/state.js';
import {
  ExportConfigDocument,
  type EventSourceFiltersInput,
  type FilterRuleInput,
  type FilterRuleType,
  type IntegrationInput,
} from '../../generated/cli/graphql.js';
import type { FilterRule, IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import { enumName } from '../../model/enums.js';
import { found, type Api } from '../client/api.js';
import { withConfig } from '../files/config.js';
import { note } from '../terminal/output.js';

export class Drafts {
  readonly saved: Definitions;
  readonly #unreadable: Reading['refusal'];
  readonly #unsaved: Definitions | null;

  private constructor({ parsed, refusal }: Reading, unsaved: Definitions | null) {
    this.saved = parsed;
    this.#unreadable = refusal;
    this.#unsaved = unsaved;
  }

  static async load(api: Api, file: string | undefined): Promise<Drafts> {
    const saved = readExport(await api.run(ExportConfigDocument, {}));
    if (file === undefined) return new Drafts(saved, null);
    const parsed = await withConfig([file], (files) => parseConfig(files, { ...saved.parsed, secrets: null }));
    return new Drafts(saved, { ...parsed, integrations: new Map([...parsed.followers, ...parsed.integrations]) });
  }

  source(name: string): SourceDefinition {
    return this.#unsaved?.sources.get(name) ?? this.#fallBack(this.saved.sources.get(name), 'source', name);
  }

  integration(name: string): IntegrationDefinition {
    return (
      this.#unsaved?.integrations.get(name) ?? this.#fallBack(this.saved.integrations.get(name), 'integration', name)
    );
  }

  /** Without the warning, a misspelt name in the file would pass for a change that harms nothing. */
  #fallBack<Item>(saved: Item | undefined, what: string, name: string): Item {
    if (!saved && this.#unreadable) throw this.#unreadable;
    const item = found(saved, what, name);
    if (this.#unsaved) note(`Warning: the file has no ${what} "${name}", so the saved one is tried.`);
    return item;
  }
}

function ruleInput(rule: FilterRule): FilterRuleInput {
  return { ...rule, type: enumName(rule.type) as FilterRuleType };
}

export function filtersInput({ filters }: SourceDefinition): EventSourceFiltersInput {
  return { include: filters.include.map(ruleInput), exclude: filters.exclude.map(ruleInput) };
}

/** Without its destination, which a trial does not call, and whose secrets may not be stored yet. */
export function integrationInput(definition: IntegrationDefinition): IntegrationInput {
  const { name, sources, filters, event_filters: eventFilters, steps, guards, delivery } = definition;
  return { name, sources, filters, eventFilters, steps, guards, delivery };
}
