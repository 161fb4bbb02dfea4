// An integration that no event could reach. Only a server can tell, since a credential may be in its environment.
import { answersTo, BUILT_IN_BLUEPRINTS } from '../../config/blueprints/builtIn.js';
import type { SourceAbility } from '../../config/blueprints/contract.js';
import { compileSourceFilters } from '../../filters/language/sourceFilters.js';
import { senderOf, sourceKind } from '../../kinds/sources/index.js';
import type { FilterRule, IntegrationDefinition, SourceDefinition, SourceFilters } from '../../model/definitions.js';
import type { Problem } from '../../model/errors.js';
import type { Verdict } from '../../model/event.js';
import type { JsonObject } from '../../model/json/json.js';
import { Payload } from '../../model/payload.js';
import type { Pipeline } from '../../pipeline/pipeline.js';

/** Whether its events can say what their author may do: the sender writes them, or a look-up or a step adds that. */
function canGivePermission({ clients }: Pipeline, source: SourceDefinition): boolean {
  const { service } = sourceKind(source.type);
  if (source.enrich.some((step) => JSON.stringify(step).includes('permission'))) return true;
  if (!service) return !senderOf(source)?.isProvider;
  return service.lookUp.adds.join('.') === 'user.permission' && clients.draft(source) !== null;
}

function abilityOf(pipeline: Pipeline, source: SourceDefinition): SourceAbility {
  const { name, type, configuration, filters } = source;
  const verdict = (rules: SourceFilters, eventType: string, payload: JsonObject): Verdict =>
    compileSourceFilters(rules)({
      eventType,
      source: name,
      issueRef: null,
      attributes: null,
      payload: Payload.of(payload),
    });
  const isOnType = (rule: FilterRule): boolean => rule.type === 'event-type';
  const onTypes = {
    include: filters.include.every(isOnType) ? filters.include : [],
    exclude: filters.exclude.filter(isOnType),
  };
  return {
    name,
    knowsPermission: canGivePermission(pipeline, source),
    gives: (eventType) =>
      sourceKind(type).gives?.(eventType, configuration) !== false && verdict(onTypes, eventType, {}).allowed,
    blocks: (eventType, payload) => verdict({ ...filters, include: [] }, eventType, payload).matchedRule,
  };
}

/** Why nothing could wake it, unless that was so before. `declared` are sources that are being saved with it. */
export function neverWoken(
  pipeline: Pipeline,
  definition: IntegrationDefinition,
  stored?: IntegrationDefinition | null,
  declared?: ReadonlyMap<string, SourceDefinition>,
): Problem[] {
  function problemOf({ sources, blueprint, parameters }: IntegrationDefinition): Problem | undefined {
    if (sources.length === 0)
      return { message: 'Name at least one source, or nothing can wake it.', path: ['sources'] };
    const builtIn = BUILT_IN_BLUEPRINTS.get(blueprint ?? '');
    const known = sources.flatMap(
      (name) => declared?.get(name) ?? pipeline.catalog.sources.named(name)?.definition ?? [],
    );
    return builtIn?.problemWith?.(
      answersTo(builtIn, parameters),
      known.map((source) => abilityOf(pipeline, source)),
    );
  }
  const problem = problemOf(definition);
  return problem && problem.message !== (stored && problemOf(stored)?.message) ? [problem] : [];
}
