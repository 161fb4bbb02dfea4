// What the fault run and the benchmark both need in order to start a PostgreSQL of their own.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';

const DEBIAN = '/usr/lib/postgresql';

/** The folder that holds `initdb` and `postgres`, if they are installed. */
export function findPrograms(): string | undefined {
  const folders = [
    spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim(),
    ...(process.env.PATH ?? '').split(delimiter),
    ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []).reverse(),
  ];
  return folders.find((folder) => folder && existsSync(join(folder, 'initdb')));
}

export function requirePrograms(): string {
  const folder = findPrograms();
  if (!folder) throw new Error(`PostgreSQL's initdb was not found through pg_config, PATH or ${DEBIAN}.`);
  return folder;
}

/** PostgreSQL refuses to run as root. */
export function account(): { uid?: number; gid?: number } {
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'postgres']));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
