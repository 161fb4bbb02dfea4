import { parseBlueprint } from '../../config/blueprints/blueprints.js';
import { followBlueprint } from '../../config/definitions/integration.js';
import { InputError } from '../../model/errors.js';
import type { Catalog } from '../../pipeline/catalog/catalog.js';
import { configure, type Edit } from '../../pipeline/catalog/configure.js';
import type { Integration } from '../../pipeline/catalog/resources.js';
import type { Services } from '../../pipeline/services.js';
import { patched, type Editor, type Patch } from './patch.js';
import { checkReferences, checkSettings, refuseIfUsed } from './references.js';

function followersOf({ integrations }: Catalog, blueprint: string): Integration[] {
  return integrations.all().filter(({ definition }) => definition.follow && definition.blueprint === blueprint);
}

export async function saveBlueprint(services: Services, editor: Editor, input: Patch): Promise<void> {
  const definition = parseBlueprint(patched({}, input));
  const { name } = definition;
  await configure(services, editor, () => {
    checkSettings(definition, services.catalog.blueprints.named(name)?.definition);
    const edits = followersOf(services.catalog, name).map((follower): Edit => {
      const followed = followBlueprint(follower.definition, definition);
      checkReferences(services.catalog, followed);
      return { kind: 'integration', name: follower.name, definition: followed };
    });
    return { edits: [{ kind: 'blueprint', name, definition }, ...edits] };
  });
}

export function deleteBlueprint(services: Services, editor: Editor, name: string): Promise<void> {
  return configure(services, editor, () => {
    if (!services.catalog.blueprints.named(name))
      throw new InputError(`You have no blueprint named "${name}".`, ['name']);
    refuseIfUsed(
      name,
      followersOf(services.catalog, name).map((follower) => follower.name),
      ['name'],
    );
    return { edits: [{ kind: 'blueprint', name, definition: null }] };
  });
}
