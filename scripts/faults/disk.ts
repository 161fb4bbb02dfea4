// The folder that holds the database, and a way to leave it no room.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** The processes that write the database, and whose they are. */
export interface Writers {
  pids: () => number[];
  owner?: { uid?: number; gid?: number };
}

export interface Disk {
  method: string;
  fill(writers: Writers): void;
  free(writers: Writers): void;
  remove(): void;
}

function mountedDisk(folder: string): Disk {
  const ballast = join(folder, 'ballast');
  return {
    method: 'a tmpfs, filled to its last block',
    fill() {
      const block = Buffer.alloc(8 * 2 ** 20);
      try {
        for (;;) appendFileSync(ballast, block);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
      }
    },
    free: () => rmSync(ballast),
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
    fill: (writers) => limit(writers, '0'),
    free: (writers) => limit(writers, 'unlimited'),
    remove() {},
  };
}

export function createDisk(folder: string, megabytes: number, mayMount: boolean): Disk {
  mkdirSync(folder);
  const mount = ['-t', 'tmpfs', '-o', `size=${megabytes}m,mode=755`, 'tmpfs', folder];
  return mayMount && spawnSync('mount', mount).status === 0 ? mountedDisk(folder) : limitedDisk();
}
