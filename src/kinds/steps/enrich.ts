import { InputError, type Path } from '../../model/errors.js';
import type { Json } from '../../model/json/json.js';
import type { Payload } from '../../model/payload.js';
import type { Arrival, Edit, EditStep, Profiles, Recall } from './contract.js';
import { whyUnreadable } from './embeddedJson.js';
import { inOrder } from './run.js';
import { readSteps, type WrittenStep } from './stepList.js';

export type { Profile, Profiles } from './contract.js';

/** A source's enrichment. */
export interface Enrichment {
  readonly isEmpty: boolean;
  /**
   * The keys of the profiles that `apply` reads: digests, never raw ids. Load them, ask again with what was `loaded`,
   * and load any new key too. That is the user to whom an `anonymousId` is linked.
   */
  identities(payload: Payload, loaded?: Pick<Profiles, 'get'>): string[];
  /** Throws an `InputError` for data that `apply` would leave unredacted, because it cannot read it. */
  check(payload: Payload): void;
  /** Call it for each event in order, and save the profiles that it `set` in the transaction that stores the events. */
  apply(
    payload: Payload,
    occurredAt: number,
    profiles: Profiles,
    now?: number,
    more?: Pick<Arrival, 'device' | 'hidden'>,
  ): Payload;
}

const editsOf = (steps: EditStep[]): Edit => inOrder(steps.map(({ edit }) => edit));

function enrichmentOf(written: WrittenStep[], recall?: Recall): Enrichment {
  const steps = written.map((step) => ({ ...step, ...(step.kind.compile(step.settings, step.path) as EditStep) }));
  const [keeper, second] = steps.filter((step) => step.profileKeys);
  if (second) throw new InputError(`A source can have only one ${second.kind.name} step.`, second.path);
  const keeperAt = keeper ? steps.indexOf(keeper) : steps.length;
  const redacting = steps.filter(({ kind }) => kind.redacts);
  const later = steps.slice(keeperAt).filter(({ kind }) => kind.redacts);
  const redactions = { all: editsOf(redacting), later: editsOf(later) };
  const all = recall ? [recall, ...steps] : steps;
  const [runAll, runBeforeKeeper] = [editsOf(all), editsOf(steps.slice(0, keeperAt))];

  return {
    isEmpty: all.length === 0,
    identities: (payload, loaded) => [
      ...(recall?.profileKeys(payload.exact) ?? []),
      ...(keeper?.profileKeys?.(runBeforeKeeper(payload.exact, new Set()), loaded) ?? []),
    ],
    check(payload) {
      const problem = redacting.length > 0 && whyUnreadable(payload.value);
      if (problem) throw new InputError(problem);
    },
    apply(payload, occurredAt, profiles, now = Date.now(), more = {}) {
      if (all.length === 0) return payload;
      const sent = payload.exact;
      const value = runAll(sent, new Set(), { sent, occurredAt, now, profiles, redactions, ...more });
      if (value !== sent) return payload.edited(value);
      return redacting.length > 0 ? payload.withoutHiddenValues() : payload;
    },
  };
}

/** Compiles a source's `enrich` list, which has been checked. */
export function compileEnrichment(input: Json, path: Path = [], recall?: Recall): Enrichment {
  return enrichmentOf(readSteps(input, 'enrich', path), recall);
}

/** Only those of an integration's steps that hide values. */
export function compileRedactions(steps: Json): Enrichment {
  return enrichmentOf(readSteps(steps).filter(({ kind }) => kind.redacts));
}
