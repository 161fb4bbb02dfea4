// The connection to the API. urql's own transport would round integers past 2^53, in both directions.
import { createClient as createSocket, type Client as Socket } from 'graphql-ws';
import {
  Client,
  createRequest,
  subscriptionExchange,
  type AnyVariables,
  type CombinedError,
  type SubscriptionForwarder,
  type TypedDocumentNode,
} from 'urql';
import { scalarText } from '../../model/json/integers.js';
import { parseStored, stringifyJson } from '../../model/json/json.js';
import { PREFIX } from './prefix.js';
import { storedToken, storeToken } from './session.js';

const ENDPOINT = `${PREFIX}/graphql`;

async function post(body: { operationName?: string }, signal: AbortSignal): Promise<object> {
  const token = storedToken();
  const response = await fetch(ENDPOINT, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${token}` },
    body: stringifyJson(body),
    signal,
  }).catch(() => Promise.reject(new Error('The server cannot be reached.')));
  // The key was revoked while in use. One that is refused at sign-in stays, so that the form can say why.
  if (response.status === 401 && body.operationName !== 'Viewer' && token === storedToken()) storeToken(null);
  if (!response.headers.get('content-type')?.includes('json')) {
    throw new Error(`The server answered ${response.status} ${response.statusText}.`);
  }
  return parseStored(await response.text()) as object;
}

const overHttp: SubscriptionForwarder = (body) => ({
  subscribe(sink) {
    const stop = new AbortController();
    post(body, stop.signal).then(
      (result) => (sink.next(result), sink.complete()),
      (error: unknown) => stop.signal.aborted || sink.error(error),
    );
    return { unsubscribe: () => stop.abort() };
  },
});

/** It has no cache: nearly all that the console shows changes by itself. */
export const client = new Client({
  url: ENDPOINT,
  exchanges: [subscriptionExchange({ enableAllOperations: true, forwardSubscription: overHttp })],
});

export function describeError(error: CombinedError): string {
  return error.networkError?.message ?? error.graphQLErrors.map(({ message }) => message).join(' ');
}

/** Runs a query or a mutation once. Its variables may hold `bigint`s, from which urql cannot make a key. */
export async function ask<Data, Variables extends AnyVariables>(
  document: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  const request = { ...createRequest<Data, AnyVariables>(document, { text: stringifyJson(variables) }), variables };
  const isMutation = document.definitions.some((node) => 'operation' in node && String(node.operation) === 'mutation');
  const { data, error } = await (isMutation ? client.executeMutation(request) : client.executeQuery(request));
  if (error) throw new Error(describeError(error));
  return data as Data;
}

const exactJson = JSON as JSON & { rawJSON(text: string): unknown };

const PING_INTERVAL = 15_000;
let awaitedPong: ReturnType<typeof setTimeout> | undefined;

/** It does not reconnect: a subscriber does that itself, since only it knows where to go on from. */
export const socket: Socket = createSocket({
  url: location.origin.replace('http', 'ws') + ENDPOINT,
  connectionParams: () => ({ authorization: `Bearer ${storedToken()}` }),
  retryAttempts: 0,
  // A connection that a sleeping laptop or a proxy has dropped gives no sign of it.
  keepAlive: PING_INTERVAL,
  on: {
    ping(isReceived) {
      if (!isReceived) awaitedPong = setTimeout(() => socket.terminate(), PING_INTERVAL);
    },
    pong(isReceived) {
      if (isReceived) clearTimeout(awaitedPong);
    },
    closed: () => clearTimeout(awaitedPong),
  },
  jsonMessageReplacer: (_, value) => (typeof value === 'bigint' ? exactJson.rawJSON(scalarText(value)) : value),
});

/** For what a subscription on `socket` ends with: the server's errors, or the closing of the connection. */
export function describeFailure(failure: unknown): string {
  return Array.isArray(failure) ? failure.map(({ message }: Error) => message).join(' ') : 'The connection was lost.';
}
