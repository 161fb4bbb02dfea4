import { sourceKind } from '../../kinds/sources/index.js';
import type { IntegrationDefinition, SourceDefinition } from '../../model/definitions.js';
import type { Problem } from '../../model/errors.js';
import type { Pipeline } from '../../pipeline/pipeline.js';

/** Why `feedback` would do nothing, unless that was so before. `declared` are sources that are being saved with it. */
export function neverCommenting(
  { catalog, clients }: Pipeline,
  definition: IntegrationDefinition,
  stored?: IntegrationDefinition | null,
  declared?: ReadonlyMap<string, SourceDefinition>,
): Problem[] {
  function canWrite(name: string): boolean {
    const source = declared?.get(name) ?? catalog.sources.named(name)?.definition;
    return Boolean(source && sourceKind(source.type).service?.comments && clients.draft(source));
  }
  const isIdle = (one?: IntegrationDefinition | null): boolean => one?.feedback === true && !one.sources.some(canWrite);
  const message =
    'None of its sources could write a comment. That takes a source of issues with an address and a credential (secretName).';
  return isIdle(definition) && !isIdle(stored) ? [{ message, path: ['feedback'] }] : [];
}
