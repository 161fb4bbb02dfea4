// A PostgreSQL of the run's own, which it may stop and starve.
import { execFileSync, spawnSync } from 'node:child_process';
import { chownSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { account, freePort, requirePrograms } from '../postgresPrograms.js';
import { Child } from './child.js';
import { until } from './waiting.js';

export async function createPostgres(folder: string, logFile: string, signal: AbortSignal) {
  const programs = requirePrograms();
  const owner = account();
  const port = await freePort();
  const url = `postgresql://postgres@127.0.0.1:${port}/postgres`;
  const options = { ...owner, cwd: folder };
  mkdirSync(folder);
  chownSync(folder, owner.uid ?? -1, owner.gid ?? -1);
  const setUp = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  execFileSync(join(programs, 'initdb'), setUp, options);
  const settings = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', 'max_wal_size=96MB'];
  const args = ['-D', folder, ...settings.flatMap((setting) => ['-c', setting])];
  let server: Child | undefined;

  async function query(statement: string): Promise<pg.QueryResult> {
    const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 5000 }).on('error', () => {});
    await client.connect();
    return client.query(statement).finally(() => client.end());
  }

  return {
    url,
    owner,
    query,
    /** The server and its children. */
    pids(): number[] {
      if (!server?.isRunning) return [];
      const { stdout } = spawnSync('pgrep', ['-P', String(server.pid)], { encoding: 'utf8' });
      return [server.pid, ...stdout.split('\n').filter(Boolean).map(Number)];
    },
    /** Starts it unless it is running, and waits until it answers. */
    async start(): Promise<void> {
      const ask = () => {
        if (!server?.isRunning) server = new Child(join(programs, 'postgres'), args, options, logFile);
        return query('SELECT 1');
      };
      await until('PostgreSQL to start', signal, ask, 100);
    },
    /** The signals are those of `pg_ctl stop -m`. An immediate stop is a crash, and the next start replays the log. */
    async stop(mode: 'fast' | 'immediate'): Promise<void> {
      await server?.end(mode === 'fast' ? 'SIGINT' : 'SIGQUIT');
    },
  };
}

export type Postgres = Awaited<ReturnType<typeof createPostgres>>;
