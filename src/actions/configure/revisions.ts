import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { withBlueprintChecks } from '../../config/blueprints/narrowing.js';
import { checkIntegration } from '../../config/definitions/integration.js';
import type { View } from '../../config/definitions/masking.js';
import type { Definition } from '../../config/plan/state.js';
import { definitionYaml } from '../../config/yaml/export.js';
import { fieldsRedactedBy } from '../../kinds/steps/stepList.js';
import type { IntegrationDefinition } from '../../model/definitions.js';
import { InputError, type Path } from '../../model/errors.js';
import type { JsonObject } from '../../model/json/json.js';
import { definitionFrom, type Integration, type Source } from '../../pipeline/catalog/resources.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import type { Services } from '../../pipeline/services.js';
import { findRevision, listRevisions, type Revision } from '../../store/tables/revisions.js';
import { publicId, requireIntegration, requireSource } from '../lookup.js';
import { redefineIntegration } from './integrations.js';
import type { Editor } from './patch.js';
import { updateSource } from './sources.js';

/** The search for the shortest diff takes time by the square of its length. */
export const MOST_CHANGED_LINES = 1000;

export async function requireRevision(
  { store }: Services,
  { id, name, row }: Source | Integration,
  number: number,
  path: Path,
): Promise<Revision> {
  const revision = await findRevision(store.sql, id, number);
  if (!revision) throw new InputError(`"${name}" has revisions 1 to ${row.revision}, not ${number}.`, path);
  return revision;
}

export function revisionYaml({ definition }: Revision, view: View): string {
  return definitionYaml(view(definitionFrom<Definition>(definition)));
}

/** A unified diff. With no `from`, all is new. Null when too many lines differ. */
export function diffRevisions(from: Revision | null, to: Revision, view: View): string | null {
  const patch = createTwoFilesPatch(
    from ? `revision ${from.number}` : '/dev/null',
    `revision ${to.number}`,
    from ? revisionYaml(from, view) : '',
    revisionYaml(to, view),
    undefined,
    undefined,
    { context: 3, maxEditLength: MOST_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY },
  );
  return patch ?? null;
}

/** From the revision that paused it, which later edits may have followed. */
export async function pauseReason({ store }: Services, { id, row, definition }: Integration): Promise<string | null> {
  if (definition.enabled) return null;
  let reason = null;
  for (let below = row.revision + 1; below > 1; below -= 50) {
    for (const revision of await listRevisions(store.sql, id, below, 50)) {
      if (definitionFrom<IntegrationDefinition>(revision.definition).enabled) return reason;
      reason = revision.note?.startsWith('Paused') ? revision.note : `Paused by ${revision.author}.`;
    }
  }
  return reason;
}

/** A field that has been stored or sent cannot be taken back, so a rollback for some other reason must not expose one. */
function refuseExposure(current: JsonObject[], restored: JsonObject[]): void {
  const kept = new Set(fieldsRedactedBy(restored));
  const exposed = fieldsRedactedBy(current).find((field) => !kept.has(field));
  if (exposed === undefined) return;
  const message = `That revision does not remove or hash "${exposed}". If you mean to expose it, take that step out first.`;
  throw new InputError(message, ['revision']);
}

async function rollBack<Item extends Source | Integration>(
  services: Services,
  editor: Editor,
  item: Item,
  number: number,
  restore: (noted: Editor, id: string, earlier: Item['definition']) => Promise<Item>,
): Promise<Item> {
  const { definition } = await requireRevision(services, item, number, ['revision']);
  const noted = { ...editor, note: `Rolled back to revision ${number}.` };
  const after = await restore(noted, publicId(item), definitionFrom(definition));
  if (after.row.revision > item.row.revision) return after;
  throw new InputError(`Nothing changed: the rules of revision ${number} are already in force.`, ['revision']);
}

export function rollBackSource(services: Pipeline, editor: Editor, sourceId: string, number: number): Promise<Source> {
  return rollBack(services, editor, requireSource(services, sourceId), number, (noted, id, { filters, enrich }) =>
    updateSource(services, noted, id, (stored) => {
      refuseExposure(stored.enrich, enrich);
      return { filters, enrich };
    }),
  );
}

export function rollBackIntegration(
  services: Services,
  editor: Editor,
  integrationId: string,
  number: number,
): Promise<Integration> {
  return rollBack(services, editor, requireIntegration(services, integrationId), number, (noted, id, earlier) =>
    redefineIntegration(services, noted, id, (stored) => {
      const { filters, event_filters, steps, guards } = earlier;
      refuseExposure(stored.steps, steps);
      // A built-in blueprint's rules come from its parameters, so they go back together.
      const { parameters } = earlier.blueprint === stored.blueprint ? earlier : stored;
      return checkIntegration(withBlueprintChecks({ ...stored, parameters, filters, event_filters, steps, guards }));
    }),
  );
}
