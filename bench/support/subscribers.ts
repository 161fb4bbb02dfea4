import { once } from 'node:events';
import { WebSocket } from 'ws';
import { onCleanup } from './cleanup.js';
import { TOKEN } from './sluice.js';
import { inTime } from './waiting.js';

export const VERDICTS_WITH_PAYLOADS =
  'subscription { activity(types: [EVENT_ALLOWED, EVENT_PRE_FILTERED]) { type event { payload } } }';

/**
 * One graphql-ws subscription on a connection of its own. Messages are handed over unparsed, which keeps a thousand of
 * these cheap. Resolves once a query sent after the subscription has been answered.
 */
export async function subscribe(url: string, query: string, onMessage: (message: Buffer) => void): Promise<WebSocket> {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws', {
    skipUTF8Validation: true,
  });
  onCleanup(() => socket.terminate());
  const send = (message: object): void => socket.send(JSON.stringify(message));
  await once(socket, 'open');
  send({ type: 'connection_init', payload: { authorization: `Bearer ${TOKEN}` } });
  await inTime('the connection to be accepted', once(socket, 'message'));

  const ready = new Promise<void>((resolve, reject) => {
    socket.on('message', function awaitProbe(message: Buffer) {
      const { id, type } = JSON.parse(message.toString()) as { id?: string; type: string };
      if (type === 'error') reject(new Error(message.toString()));
      if (id !== 'probe' || type !== 'complete') return;
      socket.off('message', awaitProbe).on('message', onMessage);
      resolve();
    });
  });
  send({ id: '1', type: 'subscribe', payload: { query } });
  send({ id: 'probe', type: 'subscribe', payload: { query: '{ __typename }' } });
  await inTime('the subscription to start', ready);
  return socket;
}

/** The value of the subscription's field in a `next` message. */
export function valueIn<T>(message: Buffer): T {
  const { payload } = JSON.parse(message.toString()) as { payload?: { data?: Record<string, T> } };
  if (!payload?.data) throw new Error(`Expected a result, but got ${message.toString()}`);
  return Object.values(payload.data)[0]!;
}
