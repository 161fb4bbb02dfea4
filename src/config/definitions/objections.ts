// Settings that are well formed, but would do nothing or reveal a credential. A stored definition may have them, so
// they are refused only when a change brings them in.
import { compileGuards } from '../../kinds/guards/index.js';
import { objection, type Objection } from '../../kinds/kind.js';
import { aSourceOf, sourceKind } from '../../kinds/sources/index.js';
import type { BlueprintDefinition, IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import { milliseconds } from '../../model/duration.js';
import type { Path, Problem } from '../../model/errors.js';
import { answersTo, BUILT_IN_BLUEPRINTS } from '../blueprints/builtIn.js';
import { isSame } from '../blueprints/defaults.js';
import type { Definition } from '../plan/state.js';
import { whyNotBatched } from './batch.js';
import { partsOfIntegration, partsOfSource, type Part } from './parts.js';

function under(parent: Path, objections: Iterable<Objection> = []): Objection[] {
  return [...objections].map((found) => ({ ...found, path: [...parent, ...found.path] }));
}

function toParts(parts: Part[]): Objection[] {
  return parts.flatMap(({ kind, settings, path }) => under(path, kind.objections?.(settings)));
}

function* toDefaults(defaults: BlueprintDefinition['defaults']): Generator<Objection> {
  yield* toParts(partsOfIntegration(defaults));
  const { firstDelay, maxDelay } = defaults.delivery?.retry ?? {};
  if (firstDelay && maxDelay && milliseconds(firstDelay) > milliseconds(maxDelay)) {
    const message = 'This cannot be shorter than "firstDelay".';
    yield objection([firstDelay, maxDelay], message, 'delivery', 'retry', 'maxDelay');
  }
}

function* toIntegration(integration: IntegrationDefinition): Generator<Objection> {
  yield* toDefaults(integration);
  const { guards, delivery: { maxAge } = {} } = integration;
  for (const { name, merge } of compileGuards(guards)) {
    const longest = merge?.(0, Infinity) ?? 0;
    if (!maxAge || milliseconds(maxAge) > longest) continue;
    const message = `This must be longer than the ${longest / 1000} s for which ${name} can keep a burst back, or the burst would be discarded whole.`;
    yield objection([maxAge, guards[name]], message, 'delivery', 'maxAge');
  }
  const unbatched = whyNotBatched(integration);
  if (unbatched) yield objection(integration.delivery?.batch, unbatched, 'delivery', 'batch');
  const blueprint = BUILT_IN_BLUEPRINTS.get(integration.blueprint ?? '');
  yield* under(['parameters'], blueprint?.objections?.(answersTo(blueprint, integration.parameters)));
}

function* toSource(source: SourceDefinition): Generator<Objection> {
  yield* toParts(partsOfSource(source));
  const { service, consume } = sourceKind(source.type);
  if (service) return;
  const { secretName, since, deliverBackfill, pollInterval } = source;
  // An export spells out the default interval, and zero is the truth.
  const polling = {
    secretName,
    ...(!consume && { since, deliverBackfill }),
    pollInterval: pollInterval !== 60 && pollInterval,
  };
  const message = `This is for polling, and ${aSourceOf(source.type).toLowerCase()} is never polled. Remove it.`;
  for (const [key, value] of Object.entries(polling)) if (value) yield objection(value, message, key);
}

function objectionsTo(definition: Definition): Objection[] {
  if ('type' in definition) return [...toSource(definition)];
  return 'defaults' in definition
    ? under(['defaults'], toDefaults(definition.defaults))
    : [...toIntegration(definition)];
}

/**
 * What is wrong with a definition, and was not already wrong with the stored one that it replaces. `forReader` leaves
 * values out of the comparison, or the answer would say whether a guess at a masked one is right.
 */
export function newObjections<T extends Definition>(definition: T, stored?: T, forReader = false): Problem[] {
  const problemOf = ({ message, path }: Objection): Problem => ({ message, path });
  const compared = (one: Objection): Problem => (forReader ? problemOf(one) : one);
  const found = objectionsTo(definition);
  const known = stored && found.length > 0 ? objectionsTo(stored).map(compared) : [];
  return found.filter((one) => !known.some((old) => isSame(old, compared(one)))).map(problemOf);
}
