import { useState } from 'react';
import { isSame } from './json.js';

export interface Draft<Value> {
  value: Value;
  isDirty: boolean;
  /** The revision that the edits started from. Saving with it is refused if someone else has saved since. */
  baseRevision: number;
  set(this: void, value: Value): void;
  discard(this: void): void;
  /** Keeps showing the edits until that revision has been fetched. */
  savedAs(this: void, revision: number, sent: Value): void;
}

/** Unsaved edits to something stored. With none, it follows what is stored. */
export function useDraft<Value>(stored: Value, revision: number, initial?: Value): Draft<Value> {
  type Edits = { value: Value; from: Value; base: number; isSaved?: boolean } | null;
  const [kept, setEdits] = useState<Edits>(
    initial === undefined ? null : { value: initial, from: stored, base: revision },
  );
  const edits = kept?.isSaved && revision >= kept.base ? null : kept;
  // A newer revision conflicts only if it changed what this draft covers, and to something else.
  const outdated = edits && !isSame(edits.from, stored) && !isSame(edits.value, stored) ? edits : null;
  const baseRevision = outdated?.base ?? Math.max(revision, edits?.base ?? 0);
  return {
    value: edits ? edits.value : stored,
    isDirty: edits !== null && !edits.isSaved && !isSame(edits.value, stored),
    baseRevision,
    set: (value) =>
      setEdits(isSame(value, stored) ? null : { value, from: outdated?.from ?? stored, base: baseRevision }),
    discard: () => setEdits(null),
    // What was typed while the request was under way is still unsaved.
    savedAs: (base, sent) => setEdits((now) => now && { ...now, from: sent, base, isSaved: isSame(now.value, sent) }),
  };
}
