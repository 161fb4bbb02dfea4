// What a key that is not an admin's sees of a destination.
import { destinationOf } from '../../kinds/destinations/index.js';
import type { Principal } from '../../model/access.js';
import type { Destination } from '../../model/definitions.js';
import type { Definition } from '../plan/state.js';

function maskedIn<Holder extends { destination?: Destination }>(holder: Holder): Holder {
  const { kind, settings } = destinationOf(holder);
  return holder.destination && kind.masked ? { ...holder, destination: kind.masked(settings) } : holder;
}

/** The definition with every part of an address or a header that could be a credential hidden. */
export function masked<T extends Definition>(definition: T): T {
  const given: Definition = definition;
  if ('type' in given) return definition;
  if ('defaults' in given) return { ...definition, defaults: maskedIn(given.defaults) };
  return { ...definition, ...maskedIn(given), ...(given.copied && { copied: maskedIn(given.copied) }) };
}

/** How definitions are shown to someone. */
export type View = <T extends Definition>(definition: T) => T;

export function viewFor({ role }: Principal): View {
  return role === 'admin' ? (definition) => definition : masked;
}
