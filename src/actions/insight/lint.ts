import { integrationRuleHits } from '../../filters/explain/ruleHits.js';
import { compileSourceFilters } from '../../filters/language/sourceFilters.js';
import {
  lintConditions,
  lintIntegrationFilters,
  lintSourceFilters,
  MOST_WARNINGS,
  type Warning,
} from '../../filters/lint/lint.js';
import { TrafficProfile } from '../../filters/lint/traffic.js';
import { compileGuards } from '../../kinds/guards/index.js';
import { defaultFilters, sourceKind } from '../../kinds/sources/index.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import { conditionsOf, goesByIssue } from '../../pipeline/guard/reads.js';
import type { Services } from '../../pipeline/services.js';
import { sourcesNamedIn } from '../lookup.js';
import type { Draft } from './draft.js';
import { sampleEvents, type Bounds } from './sample.js';

/** Lints filters and guards against the latest events that would reach them. */
export async function lintDraft(
  services: Services,
  draft: Draft,
  bounds: Bounds = {},
): Promise<{ warnings: Warning[]; sampled: number }> {
  const traffic = new TrafficProfile();
  let passed = 0;
  if ('source' in draft) {
    const filter = compileSourceFilters(draft.filters);
    await sampleEvents(services, [draft.source], bounds, (subject) => {
      traffic.add(subject, false);
      if (filter(subject).allowed) passed++;
    });
    const { type, configuration } = draft.source.definition;
    const defaultRules = defaultFilters(type, configuration).exclude;
    return { warnings: lintSourceFilters(draft.filters, traffic, passed, defaultRules), sampled: traffic.events };
  }
  const guards = compileGuards(draft.definition.guards);
  const signals = conditionsOf(guards, 'signals');
  const withBlocked = new TrafficProfile();
  const withoutIssue = new Map<Source, number>();
  const filters = integrationRuleHits(draft.definition);
  const sources = sourcesNamedIn(services, draft.definition.sources);
  await sampleEvents(services, sources, bounds, (subject, allowed, source) => {
    if (signals.length > 0) withBlocked.add(subject, false);
    if (!allowed) return;
    traffic.add(subject, false);
    if (!filters.count(subject)) return;
    passed++;
    if (subject.issueRef === null) withoutIssue.set(source, (withoutIssue.get(source) ?? 0) + 1);
  });
  const warnings = [
    ...lintIntegrationFilters(draft.definition, traffic, passed),
    ...lintConditions(conditionsOf(guards, 'conditions'), traffic),
    ...lintConditions(signals, withBlocked),
    ...guards
      .filter(goesByIssue)
      .flatMap(({ name }) => [...withoutIssue].map(([source, events]) => noIssue(name, source, events))),
  ];
  return { warnings: warnings.slice(0, MOST_WARNINGS), sampled: traffic.events };
}

function noIssue(guard: string, { name, definition }: Source, events: number): Warning {
  const advice = sourceKind(definition.type).open ? " Set the source's refPointer to the field that names one." : '';
  const message = `${guard} goes by issue, but ${events} of the matching events sampled from "${name}" had none.${advice}`;
  return { kind: 'no-issue', message, path: ['guards', guard] };
}
