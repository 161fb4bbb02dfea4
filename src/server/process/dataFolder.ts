// The small files beside the database. Whoever owns the folder can read them, which is how the command line finds
// its server and how a lost admin token is recovered.
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { newToken } from '../../model/access.js';
import { InputError, messageOf } from '../../model/errors.js';

export type DataFile = 'admin-token' | 'secret-key' | 'previous-secret-key' | 'server-url';

/** The default does not depend on the working folder, so the command line finds it from anywhere. */
export function dataDirOf(environment: NodeJS.ProcessEnv): string {
  return resolve(environment.SLUICE_DATA_DIR?.trim() || join(homedir(), '.sluice'));
}

export function createDataDir(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new InputError(`Cannot use ${dataDir} as the data folder (SLUICE_DATA_DIR): ${messageOf(error)}`);
  }
}

export function readDataFile(dataDir: string, file: DataFile): string | undefined {
  const path = join(dataDir, file);
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
}

export function writeDataFile(dataDir: string, file: DataFile, text: string): void {
  writeFileSync(join(dataDir, file), `${text}\n`, { mode: 0o600 });
}

export function removeDataFile(dataDir: string, file: DataFile): void {
  rmSync(join(dataDir, file));
}

/** Reads a secret file, making it on first use. */
export function keptSecret(dataDir: string, file: 'admin-token' | 'secret-key'): { value: string; isNew: boolean } {
  const path = join(dataDir, file);
  const made = newToken('sluice');
  if (!existsSync(path)) {
    // A link appears whole or not at all, and never replaces what a process starting at the same moment has made.
    const draft = `${path}.${process.pid}`;
    writeFileSync(draft, `${made}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  const value = readDataFile(dataDir, file) ?? '';
  if (value.length < 32) throw new InputError(`${path} must hold 32 characters or more.`);
  return { value, isNew: value === made };
}
