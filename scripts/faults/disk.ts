// The folder that holds the database, and a way to leave it no room.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFile, mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** The processes that write the database, and whose they are. */
export interface Writers {
  pids: () => number[];
  owner?: { uid?: number; gid?: number };
}

/** Gigabytes take seconds to write, in which the clients must go on: what they read late, they date wrongly. */
export interface Disk {
  method: string;
  fill(writers: Writers): Promise<void>;
  free(writers: Writers): Promise<void>;
  remove(): void;
}

function mountedDisk(folder: string): Disk {
  const ballast = join(folder, 'ballast');
  return {
    method: 'a tmpfs, filled to its last block',
    async fill() {
      const block = Buffer.alloc(8 * 2 ** 20);
      try {
        for (;;) await promisify(appendFile)(ballast, block);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
      }
    },
    free: () => rm(ballast),
    remove: () => void execFileSync('umount', ['--lazy', folder]),
  };
}

function limitedDisk(): Disk {
  const limit = ({ pids, owner }: Writers, size: string): void => {
    for (const pid of pids()) {
      // A process may have ended since it was listed, so only a missing prlimit is an error.
      const { error } = spawnSync('prlimit', [`--pid=${pid}`, `--fsize=${size}:`], owner);
      if (error) throw new Error('A full disk needs the right to mount a tmpfs, or prlimit.', { cause: error });
    }
  };
  return {
    method: 'a file-size limit (prlimit --fsize)',
    fill: async (writers) => limit(writers, '0'),
    free: async (writers) => limit(writers, 'unlimited'),
    remove() {},
  };
}

export function createDisk(folder: string, megabytes: number, mayMount: boolean): Disk {
  mkdirSync(folder);
  const mount = ['-t', 'tmpfs', '-o', `size=${megabytes}m,mode=755`, 'tmpfs', folder];
  return mayMount && spawnSync('mount', mount).status === 0 ? mountedDisk(folder) : limitedDisk();
}
