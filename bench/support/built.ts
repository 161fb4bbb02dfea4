import { fileURLToPath } from 'node:url';

const DIST = new URL('../../dist/', import.meta.url);

export const CLI = fileURLToPath(new URL('cli/main.js', DIST));

/** A module as it is shipped. Its types come from the source. */
export function built<Module>(path: string): Promise<Module> {
  return import(new URL(path, DIST).href);
}
