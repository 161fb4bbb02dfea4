import { lintIntegrationFilters, lintSourceFilters, type Warning } from '../filters/lint.js';
import { integrationRuleHits } from '../filters/ruleHits.js';
import { compileSourceFilters } from '../filters/sourceFilters.js';
import { TrafficProfile } from '../filters/traffic.js';
import type { Core } from '../pipeline/core.js';
import { sourcesNamedIn, type Draft } from './draft.js';
import { sampleEvents, type Bounds } from './sample.js';

/** Lints filters against the latest events that would reach them. */
export async function lintDraft(
  core: Core,
  draft: Draft,
  bounds: Bounds = {},
): Promise<{ warnings: Warning[]; sampled: number }> {
  const traffic = new TrafficProfile();
  let passed = 0;
  if ('source' in draft) {
    const filter = compileSourceFilters(draft.filters);
    await sampleEvents(core, [draft.source], bounds, (subject) => {
      traffic.add(subject, false);
      if (filter(subject).allowed) passed++;
    });
    return { warnings: lintSourceFilters(draft.filters, traffic, passed), sampled: traffic.events };
  }
  const filters = integrationRuleHits(draft.definition);
  await sampleEvents(core, sourcesNamedIn(core, draft.definition.sources), bounds, (subject, allowed) => {
    if (!allowed) return;
    traffic.add(subject, false);
    if (filters.count(subject)) passed++;
  });
  return { warnings: lintIntegrationFilters(draft.definition, traffic, passed), sampled: traffic.events };
}
