import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const pending: (() => unknown)[] = [];

export function onCleanup(undo: () => unknown): void {
  pending.push(undo);
}

/** Undoes everything so far, newest first. */
export async function cleanUp(): Promise<void> {
  for (let undo; (undo = pending.pop());) await undo();
}

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'sluice-bench-'));
  onCleanup(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
