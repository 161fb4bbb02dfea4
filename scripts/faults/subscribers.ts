// Clients of the two subscriptions. Whenever a connection ends, they go on with another replica.
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import type { NoteArrival } from './arrivals.js';
import { AUTHORIZATION, type Cluster } from './cluster.js';
import type { Random } from './random.js';
import { work } from './receiver.js';
import { shared, type Subscriber } from './record.js';

const FOLLOW = `subscription ($after: String, $types: [ActivityType!], $condition: JSON) {
  activity(after: $after, types: $types, condition: $condition) { cursor type event { id } } }`;
const PULL =
  'subscription ($name: ID!) { deliveries(integrationId: $name, maxUnacknowledged: 16) { id attempt messageId payload } }';
const ACKNOWLEDGE =
  'mutation ($id: ID!, $attempt: Int) { acknowledgeDelivery(input: { deliveryId: $id, attempt: $attempt }) { userErrors { message } } }';

interface Client {
  operation(): { query: string; variables?: object };
  onResult(value: any, url: string): void;
  /** Called about once a second, to misbehave. */
  meddle?: (socket: WebSocket) => void;
}

/** Speaks the graphql-ws protocol itself, because a client library would not let its socket be stalled. */
function connect(url: string, client: Client, signal: AbortSignal): Promise<unknown> {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
  const send = (message: object): void => socket.send(JSON.stringify(message));
  const end = (): void => socket.terminate();
  const meddling = setInterval(() => socket.readyState === WebSocket.OPEN && client.meddle?.(socket), 1000);
  signal.addEventListener('abort', end);
  socket
    .on('error', end)
    .on('open', () => send({ type: 'connection_init', payload: { authorization: AUTHORIZATION } }));
  socket.on('message', (data: Buffer) => {
    const { type, payload } = JSON.parse(data.toString());
    if (socket.readyState !== WebSocket.OPEN) return;
    if (type === 'connection_ack') send({ id: '1', type: 'subscribe', payload: client.operation() });
    else if (type === 'ping') send({ type: 'pong' });
    else if (type === 'next' && !payload.errors) client.onResult(Object.values(payload.data)[0], url);
    else end();
  });
  return new Promise((resolve) => socket.on('close', resolve)).finally(() => {
    clearInterval(meddling);
    signal.removeEventListener('abort', end);
  });
}

async function stayConnected(cluster: Cluster, client: Client, signal: AbortSignal): Promise<void> {
  for (let url; !signal.aborted; await sleep(50)) {
    if (cluster.serving.length > 0) await connect((url = cluster.pick(url)), client, signal);
  }
}

export function startSubscribers(cluster: Cluster, random: Random, signal: AbortSignal): Subscriber[] {
  const stall = (socket: WebSocket) => (random.fraction() < 0.7 ? socket.pause() : socket.resume());
  const hop = (socket: WebSocket) => random.fraction() < 0.5 && socket.terminate();
  const habits = [
    { name: 'steady', kind: null },
    { name: 'stalling', kind: null, meddle: stall },
    { name: 'hopping', kind: null, meddle: hop },
    { name: 'choosy', kind: 'task', meddle: hop },
  ];
  // Subscribers that are told the same share one record of it.
  const told: Subscriber['received'] = [];
  return habits.map(({ name, kind, meddle }) => {
    const received: Subscriber['received'] = [];
    const filter = kind && { types: ['EVENT_ALLOWED'], condition: { field: 'kind', operator: 'equals', value: kind } };
    const client: Client = {
      operation: () => ({ query: FOLLOW, variables: { after: String(received.at(-1)?.cursor ?? 0), ...filter } }),
      onResult({ cursor, type, event }) {
        const entry = { cursor: Number(cursor), type: shared(type), eventId: event?.id ?? null };
        const first = (told[entry.cursor] ??= entry);
        received.push(first.type === entry.type && first.eventId === entry.eventId ? first : entry);
      },
      meddle,
    };
    void stayConnected(cluster, client, signal);
    return { name, kind, received };
  });
}

/** Takes from one replica and acknowledges on another. It ignores one offer in a hundred, which must come again. */
export function startConsumer(
  name: string,
  cluster: Cluster,
  note: NoteArrival,
  random: Random,
  signal: AbortSignal,
): void {
  const client: Client = {
    operation: () => ({ query: PULL, variables: { name } }),
    onResult({ id, attempt, messageId, payload }, url) {
      const accepted = random.fraction() >= 0.01;
      note({ integration: name, messageId, body: JSON.stringify(payload), accepted });
      // An acknowledgement that never gets through shows as a delivery that stays pending.
      if (accepted)
        work(name)
          .then(() => cluster.graphql(ACKNOWLEDGE, { id, attempt }, url))
          .catch(() => {});
    },
  };
  void stayConnected(cluster, client, signal);
}
