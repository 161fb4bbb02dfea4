// A private PostgreSQL for each side, so that all of its CPU time is that side's.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, readdirSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { scratchFolder } from './cleanup.js';
import { launch } from './processes.js';

const DEBIAN = '/usr/lib/postgresql';

function findPrograms(): string | undefined {
  const folders = [
    spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim(),
    ...(process.env.PATH ?? '').split(delimiter),
    ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []).reverse(),
  ];
  return folders.find((folder) => folder && existsSync(join(folder, 'initdb')));
}

export function postgresVersion(): string {
  const programs = findPrograms();
  const banner = programs && execFileSync(join(programs, 'postgres'), ['--version'], { encoding: 'utf8' });
  return /\d+(\.\d+)?/.exec(banner ?? '')?.[0] ?? 'not installed';
}

/** PostgreSQL refuses to run as root. */
function account(): { uid: number; gid: number } | undefined {
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'postgres']));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Default, durable settings, except that every table gets the lz4 compression that Sluice asks for on its own. */
export async function startPostgres(): Promise<{ url: string; pid: number }> {
  const programs = findPrograms();
  if (!programs) throw new Error(`PostgreSQL's initdb was not found through pg_config, PATH or ${DEBIAN}.`);
  const folder = scratchFolder();
  const owner = account();
  if (owner) chownSync(folder, owner.uid, owner.gid);
  const options = { ...owner, cwd: folder };
  const layout = ['--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'];
  execFileSync(join(programs, 'initdb'), ['-D', folder, ...layout], options);

  const port = await freePort();
  const settings = [
    `--port=${port}`,
    '--listen_addresses=127.0.0.1',
    '--unix_socket_directories=',
    '--default_toast_compression=lz4',
  ];
  const { pid } = await launch(join(programs, 'postgres'), ['-D', folder, ...settings], /ready to accept/, options);
  return { url: `postgresql://postgres@127.0.0.1:${port}/postgres`, pid };
}
