// CPU time and memory with 1,000 sources and no events, over one default poll interval. The servers are watched side by side.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectionTo, startGitHub, storeToken } from '../support/fakeGitHub.js';
import { cpuSeconds, memoryOf } from '../support/processes.js';
import { figureRow, whole, type Row } from '../support/report.js';
import type { Options } from '../support/scenario.js';
import { DATABASES, startSluice, type Sluice } from '../support/sluice.js';

/** For the work of creating the sources to end. */
const SETTLING = 2000;

async function percentOfCore({ pids }: Sluice, seconds: number): Promise<number> {
  const before = cpuSeconds(pids);
  await sleep(1000 * seconds);
  return (100 * (cpuSeconds(pids) - before)) / seconds;
}

export async function* idle(options: Options): AsyncGenerator<Row> {
  const [count, seconds] = options.quick ? [100, 6] : [1000, 60];
  const names = Array.from({ length: count }, (_, index) => `project-${index}`);
  const servers = new Map<string, Sluice>();
  for (const database of DATABASES) {
    const sluice = await startSluice('idle', options, database);
    await sluice.apply({ sources: names.map((name) => ({ name, type: 'http' })) });
    servers.set(`sources that wait for requests, ${database}`, sluice);
  }
  await sleep(SETTLING);

  const fake = await startGitHub();
  for (const name of names) fake.repository(`acme/${name}`);
  const polling = await startSluice('idle-polling', options);
  await storeToken(polling, fake);
  await polling.apply({ sources: names.map((name) => ({ name, type: 'github', ...connectionTo(fake, name) })) });
  servers.set(`GitHub sources, each polled once in ${seconds} s, SQLite`, polling);

  const loads = await Promise.all([...servers.values()].map((sluice) => percentOfCore(sluice, seconds)));
  const { nodes } = await polling.query<{ nodes: { health: { status: string } }[] }>(
    '{ eventSources(first: 1000) { nodes { health { status } } } }',
  );
  assert.equal(nodes.filter(({ health }) => health.status === 'HEALTHY').length, count, 'sources that were polled');
  for (const [index, [kind, { pids }]] of [...servers].entries()) {
    yield figureRow(`Idle CPU with ${whole(count)} ${kind}`, loads[index]!, '% of a core');
    yield figureRow(`Peak memory with ${whole(count)} ${kind}`, memoryOf(pids[0]).peak, 'MB');
  }
}
