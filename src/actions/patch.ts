/** What a caller gives to change a definition: a key left out stays as it is, and null resets it. */
export type Patch = Record<string, unknown>;

export function patched(definition: object, patch: Patch): Patch {
  return { ...definition, ...Object.fromEntries(Object.entries(patch).filter(([, value]) => value !== undefined)) };
}

/** Who changes something, and from which revision. */
export interface Editor {
  author: string;
  note?: string;
  expectedRevision?: number | null;
}
