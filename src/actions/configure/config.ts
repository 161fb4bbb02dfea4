import { isSame } from '../../config/blueprints/defaults.js';
import { masked, type View } from '../../config/definitions/masking.js';
import { parseAside } from '../../config/plan/parseAside.js';
import { planConfig, type Change } from '../../config/plan/plan.js';
import { afterRenames } from '../../config/plan/renames.js';
import type { ConfigState, Definition, Definitions } from '../../config/plan/state.js';
import { exportConfig } from '../../config/yaml/export.js';
import type { YamlText } from '../../config/yaml/syntax.js';
import { placedAt, refuse, type Problem } from '../../model/errors.js';
import type { Catalog } from '../../pipeline/catalog/catalog.js';
import { configure, type Edit } from '../../pipeline/catalog/configure.js';
import type { Resource, ResourceIndex } from '../../pipeline/catalog/resources.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import type { Services } from '../../pipeline/services.js';
import type { Reader } from '../../store/database.js';
import { countDeferred } from '../../store/tables/deferrals.js';
import { countDeliveries, integrationsWith } from '../../store/tables/deliveries.js';
import { DISCARDABLE_STATES } from '../deliveries/deliveries.js';
import { lacksCredential } from './lacksCredential.js';
import { neverCommenting } from './neverCommenting.js';
import { neverWoken } from './neverWoken.js';
import type { Editor } from './patch.js';
import { refusedByService } from './refusedByService.js';

export function definitionsOn<Item extends Resource<{ name: string }>>(
  resources: ResourceIndex<Item>,
): Map<string, Item['definition']> {
  return new Map(resources.all().map(({ name, definition }) => [name, definition]));
}

function currentConfig(catalog: Catalog): ConfigState {
  return {
    sources: definitionsOn(catalog.sources),
    integrations: definitionsOn(catalog.integrations),
    blueprints: definitionsOn(catalog.blueprints),
    secrets: catalog.secretNames(),
  };
}

export function exportAs({ sources, integrations, blueprints }: Catalog, view: View): string {
  const seen = <T extends Definition>(items: Resource<T>[]): Map<string, T> =>
    new Map(items.map(({ name, definition }) => [name, view(definition)]));
  return exportConfig({
    sources: seen(sources.all()),
    integrations: seen(integrations.all()),
    blueprints: seen(blueprints.all()),
  });
}

/** `discards` is how many unfinished deliveries go with a deleted integration. */
export type CountedChange = Change & { discards: number };

async function withDiscards({ catalog }: Services, sql: Reader, changes: Change[]): Promise<CountedChange[]> {
  const states = DISCARDABLE_STATES;
  const counted = changes.map((change) => ({ ...change, discards: 0 }));
  const deletions = new Map(
    counted
      .filter(({ kind, action }) => kind === 'integration' && action === 'delete')
      .map((change) => [catalog.integrations.named(change.name)?.id, change]),
  );
  for (const integrationId of deletions.size > 0 ? await integrationsWith(sql, states) : []) {
    const deletion = deletions.get(integrationId);
    if (deletion) deletion.discards = await countDeliveries(sql, { integrationId, states });
  }
  for (const [integrationId, count] of deletions.size > 0 ? await countDeferred(sql) : []) {
    const deletion = deletions.get(integrationId);
    if (deletion) deletion.discards += count;
  }
  return counted;
}

function unwantedDiscard({ name, discards }: CountedChange): Problem | [] {
  const message =
    `Deleting "${name}" would discard ${discards} of its deliveries. If it has a new name, give that ` +
    `"renamedFrom: ${name}". To delete it all the same, add --discard (in the API, discard: true).`;
  return discards > 0 ? { message, path: [] } : [];
}

export interface Applied {
  changes: CountedChange[];
  /** The declared integrations and blueprints that have values which were not compared. */
  notCompared: string[];
}

/** Nothing in a reader's plan depends on a masked value, or it would say whether a guess at one is right. */
function readersPlan(changes: CountedChange[], declared: Definitions, stored: Definitions): Applied {
  const kept = (['integrations', 'blueprints'] as const).flatMap((kind) =>
    [...declared[kind].keys()].flatMap((name): Definition | [] => stored[kind].get(name) ?? []),
  );
  return {
    changes: changes.filter(({ before, after }) => !before || !after || !isSame(masked(before), masked(after))),
    notCompared: kept.filter((definition) => !isSame(definition, masked(definition))).map(({ name }) => name),
  };
}

/** Makes the configuration what the YAML describes, all or nothing. With `plan`, it only says what would change. */
export async function applyConfig(
  services: Pipeline,
  editor: Editor,
  files: readonly YamlText[],
  options: { plan?: boolean | null; prune?: boolean | null; discard?: boolean | null; isReader?: boolean },
): Promise<Applied> {
  let changes: CountedChange[] = [];
  let notCompared: string[] = [];
  await configure(services, editor, async () => {
    const current = { ...currentConfig(services.catalog), forReader: options.isReader };
    // Read in its turn, so that large files are not in memory side by side.
    const parsed = await parseAside(files, current);
    const stored = afterRenames(current, parsed.renames);
    const ofIntegrations = [...parsed.integrations].flatMap(([name, definition]) => {
      const given = [services, definition, stored.integrations.get(name), parsed.sources] as const;
      return placedAt(['integrations', name], [...neverWoken(...given), ...neverCommenting(...given)]);
    });
    const ofSources = [...parsed.sources].map(async ([name, definition]) => {
      const given = [services, definition, stored.sources.get(name)] as const;
      // Asking would let a reader send a stored credential to an address of their choice.
      const found = [...lacksCredential(...given), ...(options.isReader ? [] : await refusedByService(...given))];
      return placedAt(['sources', name], found);
    });
    refuse([...ofIntegrations, ...(await Promise.all(ofSources)).flat()]);
    const planned = planConfig(parsed, current, { prune: options.prune ?? false });
    changes = await withDiscards(services, services.store.sql, planned);
    if (options.isReader) ({ changes, notCompared } = readersPlan(changes, parsed, stored));
    if (options.plan) return {};
    return {
      async check(sql) {
        changes = await withDiscards(services, sql, changes);
        if (!options.discard) refuse(changes.flatMap(unwantedDiscard));
      },
      edits: changes.map(
        ({ kind, name, before, after }) => ({ kind, name: before?.name ?? name, definition: after }) as Edit,
      ),
    };
  });
  return { changes, notCompared };
}
