// Which integrations count each other's runs.
import { obtain, oncePer, oncePerVersion } from '../../lib/maps.js';
import type { Tx } from '../../store/write/tx.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Integration } from '../catalog/resources.js';
import { Guards } from './guards.js';
import type { Sharing } from './storedLedger.js';

const alone = oncePer(({ id, guards }: Integration): Sharing => ({ guards, integrationId: id, sharedWith: [id] }));

const groupsIn = oncePerVersion((catalog: Catalog) => {
  const members = new Map<string, Integration[]>();
  // What a member has spent still counts once it is deleted.
  for (const integration of catalog.integrations.withDeleted()) {
    const { group } = integration.definition;
    if (group !== undefined) obtain(members, group, () => []).push(integration);
  }
  return { members, sharings: new Map<number, Sharing>() };
});

/** For a shared job that reads deliveries or charges to change them. A group has one ledger, and so one lock. */
export async function lockLedgers(tx: Tx, catalog: Catalog, integrationIds: readonly number[]): Promise<void> {
  if (tx.isAlone) return;
  await catalog.reach(tx.state.configVersion);
  await tx.lock(integrationIds.map((id) => `ledger ${catalog.integrations.withId(id)?.definition.group ?? id}`));
}

export function sharingOf(catalog: Catalog, integration: Integration): Sharing {
  const { id, definition } = integration;
  if (definition.group === undefined) return alone(integration);
  const { members, sharings } = groupsIn(catalog);
  const { group } = definition;
  return obtain(sharings, id, () => {
    const others = (members.get(group) ?? []).filter((member) => member.id !== id);
    return {
      guards: new Guards(
        definition.guards,
        others.flatMap((other) => (other.deleted ? [] : [other.definition.guards])),
      ),
      integrationId: id,
      sharedWith: [id, ...others.map((other) => other.id)],
    };
  });
}
