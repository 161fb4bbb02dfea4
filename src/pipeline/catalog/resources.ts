// Sources, integrations and blueprints in memory. A change makes a new object, so one in hand stays as it was.
import { compileSourceFilters } from '../../filters/language/sourceFilters.js';
import { senderOf } from '../../kinds/sources/index.js';
import { compileEnrichment, type Enrichment } from '../../kinds/steps/enrich.js';
import { compileSteps, type Steps } from '../../kinds/steps/steps.js';
import type { BlueprintDefinition, IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import type { RuleInput, Verdict } from '../../model/event.js';
import { parseStored, type Json } from '../../model/json/json.js';
import type { ResourceRow } from '../../store/tables/resources.js';
import { SEALED } from '../../store/tables/sealed.js';
import type { Vault } from '../../store/vault.js';
import { Guards } from '../guard/guards.js';

export interface Definitions {
  source: SourceDefinition;
  integration: IntegrationDefinition;
  blueprint: BlueprintDefinition;
}
export type ResourceKind = keyof Definitions;

export function definitionFrom<Definition>(text: string): Definition {
  return parseStored(text) as Definition;
}

export class Resource<Definition extends { name: string }> {
  readonly row: ResourceRow;
  readonly id: number;
  readonly name: string;
  readonly definition: Definition;
  /** It is kept only for the history that refers to it. */
  readonly deleted: boolean;
  readonly #vault: Vault;
  #ownSecret: string | undefined;

  constructor(row: ResourceRow, vault: Vault) {
    this.row = row;
    this.id = row.id;
    this.definition = definitionFrom(row.definition);
    this.name = this.definition.name;
    this.deleted = row.name === null;
    this.#vault = vault;
  }

  /** A source's webhook secret, or an integration's signing keys. */
  get ownSecret(): string {
    return (this.#ownSecret ??= this.#vault.open(SEALED.ownSecret.label(this.id), this.row.ownSecret));
  }
}

export class Source extends Resource<SourceDefinition> {
  #filter: ((ruleInput: RuleInput) => Verdict) | undefined;
  #enrichment: Enrichment | undefined;

  get filter(): (ruleInput: RuleInput) => Verdict {
    return (this.#filter ??= compileSourceFilters(this.definition.filters));
  }

  get enrichment(): Enrichment {
    const { definition } = this;
    return (this.#enrichment ??= compileEnrichment(definition.enrich as Json, [], senderOf(definition)?.recall));
  }
}

export class Integration extends Resource<IntegrationDefinition> {
  #steps: Steps | undefined;
  #guards: Guards | undefined;

  get steps(): Steps {
    return (this.#steps ??= compileSteps(this.definition.steps as Json));
  }

  get guards(): Guards {
    return (this.#guards ??= new Guards(this.definition.guards));
  }
}

export type Blueprint = Resource<BlueprintDefinition>;

/** The resources of one kind. */
export class ResourceIndex<Item extends Resource<{ name: string }>> {
  readonly #byId = new Map<number, Item>();
  readonly #byName = new Map<string, Item>();

  /** Deleted ones too. */
  withId(id: number): Item | undefined {
    return this.#byId.get(id);
  }

  named(name: string): Item | undefined {
    return this.#byName.get(name);
  }

  /** Those that are not deleted. */
  all(): Item[] {
    return [...this.#byName.values()];
  }

  withDeleted(): Iterable<Item> {
    return this.#byId.values();
  }

  put(item: Item): void {
    const earlier = this.#byId.get(item.id);
    if (earlier && this.#byName.get(earlier.name) === earlier) this.#byName.delete(earlier.name);
    this.#byId.set(item.id, item);
    if (!item.deleted) this.#byName.set(item.name, item);
  }
}
