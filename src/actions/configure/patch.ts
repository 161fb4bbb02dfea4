/** What a caller gives to change a definition: a key left out stays as it is, and null resets it. */
export type Patch = Record<string, unknown>;

export function patched(definition: object, patch: Patch): Patch {
  return { ...definition, ...Object.fromEntries(Object.entries(patch).filter(([, value]) => value !== undefined)) };
}

/** An integration's input, in the spelling of configuration files. */
export function integrationPatch({ eventFilters, ...input }: Patch): Patch {
  return { ...input, event_filters: eventFilters };
}

export function isSwitch(patch: Patch): patch is { enabled: boolean } {
  return typeof patch.enabled === 'boolean' && Object.keys(patched({}, patch)).length === 1;
}

/** The result of a patch that only switches something on or off. That needs no validation, so it always works. */
export function switched<T extends { enabled: boolean }>(stored: T, patch: Patch): T | undefined {
  return isSwitch(patch) ? { ...stored, enabled: patch.enabled } : undefined;
}

/** Who changes something, and from which revision. */
export interface Editor {
  author: string;
  note?: string;
  expectedRevision?: number | null;
}
