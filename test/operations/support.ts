import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { freshEnvironment } from '../support/database.js';
import { spawnSluice } from '../support/process.js';

export const MB = 1024 * 1024;

/** The built server under a cap on its heap. If input makes it pass the cap it dies, and the test fails. */
export async function spawnCapped(megabytes = 256) {
  return spawnSluice(await freshEnvironment({ NODE_OPTIONS: `--max-old-space-size=${megabytes}` }));
}

/** All that the API shows of a server's data. */
export async function everythingIn(sluice) {
  return {
    config: await sluice.query('{ exportConfig }'),
    events: await sluice.events(),
    activity: await sluice.activity(),
    deliveries: await sluice.deliveries(),
    keys: await sluice.query('{ apiKeys { id name role revokedAt } }'),
  };
}

/** A plain connection, which keeps what it receives. */
export async function rawConnection(url, text = '') {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const closed = new Promise((resolve) => socket.once('close', resolve));
  const connection = { socket, received: '', closed };
  socket.on('data', (data) => (connection.received += data));
  await once(socket, 'connect');
  if (text) socket.write(text);
  return connection;
}

/** A WebSocket with no client library on it. With a token it has been acknowledged. */
export async function rawWebSocket(url, token?: string) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws').on('error', () => {});
  onTestFinished(() => socket.terminate());
  const messages: any[] = [];
  socket.on('message', (data: Buffer) => messages.push(JSON.parse(String(data))));
  const closed = new Promise((resolve) => socket.once('close', resolve));
  const send = (message) => socket.send(JSON.stringify(message));
  await once(socket, 'open');
  if (token) {
    send({ type: 'connection_init', payload: { authorization: `Bearer ${token}` } });
    await once(socket, 'message');
    expect(messages.splice(0)).toEqual([{ type: 'connection_ack' }]);
  }
  const ask = (id, query, variables?) => send({ id: String(id), type: 'subscribe', payload: { query, variables } });
  return { socket, messages, closed, send, ask };
}

export function openEventStream({ url, token }, query) {
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  return fetch(`${url}/graphql`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', accept: 'text/event-stream' },
    body: JSON.stringify({ query }),
    signal: leaving.signal,
  });
}

export async function scrape({ url, token }): Promise<Record<string, number>> {
  const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  expect(response.status).toBe(200);
  const samples = (await response.text()).split('\n').filter((line) => line && !line.startsWith('#'));
  return Object.fromEntries(samples.map((line) => [line.replace(/ \S+$/, ''), Number(line.split(' ').at(-1))]));
}

/** A way to PostgreSQL that can be cut, or made to hang, without disturbing anyone else who uses the server. */
export async function relayTo(databaseUrl) {
  const target = new URL(databaseUrl);
  const sockets = new Set<Socket>();
  let state = 'open';
  const server = createServer((client) => {
    if (state === 'cut') return void client.destroy();
    const upstream = connect(Number(target.port || 5432), target.hostname);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from.on('error', () => {}).on('close', () => to.destroy()));
      from.on('data', (data) => state === 'open' && to.write(data));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const set = (next: 'open' | 'cut' | 'hanging') => {
    state = next;
    if (next !== 'hanging') for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => (set('cut'), void server.close()));
  const url = new URL(databaseUrl);
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url: url.href, set };
}
