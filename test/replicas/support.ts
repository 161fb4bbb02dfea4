import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import { prepared } from '../../src/store/postgres/sql.js';
import { startReceiver, type Responder } from '../fakes/receiver.js';
import { unmigratedEnvironment } from '../support/database.js';
import { startSluice } from '../support/server.js';
import { timings } from '../support/timings.mjs';

/** A source on each of the 16 shards. */
export const SOURCES = Array.from({ length: 16 }, (_, index) => `source-${index}`);

export function httpSource(name) {
  return { name, type: 'http', configuration: { idPointer: '/n', refPointer: '/ref' } };
}

/** For replicas that notice each other soon. Shorten a time limit only in a test that has to pass it. */
export function clusterEnvironment(changes = {}) {
  return unmigratedEnvironment(timings({ heartbeat: 100, ...changes }));
}

export async function startPair() {
  const environment = await clusterEnvironment();
  const [one, other] = await Promise.all([startSluice(environment), startSluice(environment)]);
  return { one, other, environment };
}

export async function receiverFor(responder?: Responder) {
  const receiver = await startReceiver(responder);
  onTestFinished(() => receiver.close());
  return receiver;
}

/** A direct connection to a test's database. */
export async function connectTo({ DATABASE_URL }: Record<string, string | undefined>, name = 'test') {
  const client = new pg.Client({ connectionString: DATABASE_URL, application_name: name }).on('error', () => {});
  await client.connect();
  onTestFinished(() => void client.connection.stream.destroy());
  return client;
}

/** How many shards each replica holds, fewest first. */
export async function shares(database: pg.Client) {
  const { rows } = await database.query('SELECT leases FROM "State"');
  const { replicas, shards } = JSON.parse(rows[0].leases);
  return Object.keys(replicas)
    .map((replica) => shards.filter(({ holder }) => holder === replica).length)
    .sort((one, other) => one - other);
}

/** Checks that events and cursors are numbered from 1 with no gap. */
export async function expectDense(database: pg.Client) {
  const { rows } = await database.query(`SELECT "lastEvent", "lastActivity",
    (SELECT array[count(*), max(id)] FROM "Event") AS events, (SELECT array[count(*), max(id)] FROM "Activity") AS entries
    FROM "State"`);
  const [{ lastEvent, lastActivity, events, entries }] = rows;
  expect({ events, entries }).toEqual({ events: [lastEvent, lastEvent], entries: [lastActivity, lastActivity] });
}

/** Sends event `n` to every source, and waits until each event so far has exactly one verdict. */
export async function expectAllDecided(sluice, n) {
  for (const source of SOURCES) await expect.poll(() => sluice.send(source, { n })).toMatchObject({ status: 202 });
  let ids;
  // A query that meets a dead connection fails, and is asked again.
  await expect.poll(async () => (ids = (await sluice.events()).map(({ id }) => Number(id)))).not.toEqual([]);
  const decided = async () =>
    (await sluice.activity({ types: ['EVENT_ALLOWED'] })).map(({ event }) => Number(event.id)).sort((a, b) => a - b);
  await expect.poll(decided, { interval: 200 }).toEqual(ids);
}

/** A relay between a server and its database, for the faults of a network. */
export async function startRelay(environment: Record<string, string | undefined>) {
  const url = new URL(environment.DATABASE_URL!);
  const target = { host: url.hostname, port: Number(url.port || 5432) };
  const links = new Set<{ near: Socket; far: Socket; isSilent: boolean }>();
  /** Statements still to be seen, in order and on one connection, before an answer is dropped. */
  let awaited: string[] = [];
  let chosen: Socket | undefined;
  let trap: { text: string; spring: () => unknown } | undefined;
  let held: Socket | undefined;

  const server = createServer((near) => {
    const link = { near, far: connect(target), isSilent: false };
    const { far } = link;
    let dropsAnswer = false;
    links.add(link);
    near.on('data', (data) => {
      if (link.isSilent) return;
      while (awaited[0] && (chosen ?? near) === near && data.includes(awaited[0])) {
        awaited.shift();
        chosen = near;
        dropsAnswer = awaited.length === 0;
      }
      if (!trap || !data.includes(trap.text)) return void far.write(data);
      const end = data.indexOf(trap.text) + trap.text.length;
      trap.spring();
      trap = undefined;
      far.write(data.subarray(0, end));
      (held = near).pause().unshift(data.subarray(end));
    });
    far.on('data', (data) => (dropsAnswer ? near.destroy() : link.isSilent || near.write(data)));
    near.on('error', () => {}).on('close', () => far.destroy());
    far.on('error', () => {}).on('close', () => link.isSilent || near.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  function close() {
    server.close();
    for (const { near } of links) near.destroy();
  }
  onTestFinished(close);
  return {
    environment: { ...environment, DATABASE_URL: url.href },
    close,
    /** The connections that are open now carry nothing more, and nobody is told. New ones work. */
    silence: () => links.forEach((link) => (link.isSilent = true)),
    /** The next transaction that runs this statement for the first time commits, but its connection ends unanswered. */
    loseCommitAfter(statement: string) {
      // Once prepared, a statement travels by its name alone.
      awaited = [statement, `${prepared('COMMIT').name}\0`];
      chosen = undefined;
    },
    /** Keeps what follows this text on its connection from the database, until the function that it returns is called. */
    holdAfter(text: string, spring = () => {}) {
      trap = { text, spring };
      return () => held?.resume();
    },
    get hasHeld() {
      return held !== undefined;
    },
    get hasLostCommit() {
      return chosen?.destroyed === true && awaited.length === 0;
    },
  };
}
