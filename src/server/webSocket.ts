// GraphQL over WebSocket. graphql-ws keeps the protocol, and Yoga's plugins check each operation as they do over HTTP.
// Results are written here, because graphql-ws would execute and serialise them again for every subscriber.
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { createSourceEventStream, type ExecutionResult, type GraphQLError } from 'graphql';
import { CloseCode, type SubscribeMessage } from 'graphql-ws';
import { useServer } from 'graphql-ws/use/ws';
import { WebSocketServer, type WebSocket } from 'ws';
import { Context } from '../graphql/context.js';
import { apiError, limitError, publicError } from '../graphql/errors.js';
import { Stream } from '../graphql/streams.js';
import type { Principal } from '../model/access.js';
import { MINUTE } from '../model/duration.js';
import { checkDepth, restoreIntegers, type Json } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { NEEDS_KEY, tokenIn } from './auth.js';
import { GRAPHQL_PATH, isForeign, type Gate } from './graphqlRoute.js';
import { Outlet } from './outlet.js';
import { Renderers, resultText, type Operation } from './renderer.js';
import { REQUEST_DEPTH } from './yoga.js';

interface Connection {
  outlet: Outlet;
  principal?: Principal;
  /** The message being handled, for the integers that parsing it has rounded. */
  message: Buffer;
  /** Queries and mutations under way. */
  running: number;
}

interface Prepared {
  id: string;
  connection: Connection;
  execute: (operation: Operation) => Promise<ExecutionResult>;
}

const MOST_RUNNING = 1000;

export interface WebSockets {
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Tells clients to go, in the way that makes them reconnect. */
  close(): void;
}

/** An operation for graphql-ws that has no results to send, because `run` sends them. */
function silent(run: () => Promise<void>, stop: () => void = () => {}): AsyncIterableIterator<never> {
  const done = { done: true, value: undefined } as const;
  const iterator: AsyncIterableIterator<never> = {
    next: () => run().then(() => done),
    return: async () => (stop(), done),
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
}

export function serveWebSockets({ app, yoga, auth }: Gate): WebSockets {
  const server = new WebSocketServer({ noServer: true, maxPayload: LIMITS.frameBytes });
  const connections = new WeakMap<WebSocket, Connection>();
  const prepared = new WeakMap<object, Prepared>();
  const renderers = new Renderers();

  // Added before graphql-ws's own listener, so that it sees each message first.
  server.on('connection', (webSocket, request) => {
    const connection: Connection = {
      outlet: new Outlet(webSocket, request.socket),
      message: Buffer.alloc(0),
      running: 0,
    };
    connections.set(webSocket, connection);
    webSocket.on('message', (message: Buffer) => (connection.message = message));
  });
  app.catalog.on('change', ({ access }) => {
    for (const webSocket of access ? server.clients : []) {
      const principal = connections.get(webSocket)?.principal;
      if (principal && auth.isRevoked(principal.id)) webSocket.close(CloseCode.Forbidden, 'The key was revoked.');
    }
  });

  async function prepare(
    connection: Connection,
    id: string,
    rounded: SubscribeMessage['payload'],
  ): Promise<Operation | readonly GraphQLError[]> {
    checkDepth(rounded, REQUEST_DEPTH);
    const message = restoreIntegers(String(connection.message), { payload: rounded as unknown as Json });
    const params = (message as unknown as SubscribeMessage).payload;
    const { principal } = connection;
    if (!principal || auth.isRevoked(principal.id)) throw apiError('UNAUTHENTICATED', NEEDS_KEY);
    if (connection.running >= MOST_RUNNING)
      throw limitError(`A connection may have ${MOST_RUNNING} queries under way.`);
    const envelope = yoga.getEnveloped({ params, api: new Context(app, principal) });
    const document = envelope.parse(params.query);
    const errors: readonly GraphQLError[] = envelope.validate(envelope.schema, document);
    if (errors.length > 0) return errors;
    await app.catalog.sync();
    const { operationName, variables: variableValues } = params;
    const operation = {
      schema: envelope.schema,
      document,
      operationName,
      variableValues,
      contextValue: await envelope.contextFactory(),
    };
    prepared.set(operation, { id: JSON.stringify(id), connection, execute: envelope.execute });
    return operation;
  }

  async function pump(
    stream: Stream<object>,
    operation: Operation,
    { id, connection: { outlet } }: Prepared,
  ): Promise<void> {
    const renderer = renderers.for(operation);
    for await (const batch of stream.batches()) {
      // Not asking for more is the back-pressure: the stream then falls behind, and later reads on from the store.
      if (outlet.isFull) await outlet.room();
      const rendered = renderer.render(batch);
      const results = Array.isArray(rendered) ? rendered : await rendered;
      if (!stream.signal.aborted) outlet.send(id, results);
    }
  }

  useServer(
    {
      isProd: true,
      async onConnect({ connectionParams, extra: { socket, request } }) {
        const given =
          connectionParams?.authorization ?? connectionParams?.Authorization ?? request.headers.authorization;
        const principal = await auth.find(tokenIn(given));
        Object.assign(connections.get(socket) ?? {}, { principal });
        return principal !== undefined;
      },
      // Armor and the parser throw. Uncaught, that would close the whole connection.
      onSubscribe: ({ extra }, id, params) =>
        prepare(connections.get(extra.socket) as Connection, id, params).catch((error: unknown) => [
          publicError(error, app.log),
        ]),
      execute: (operation) =>
        silent(async () => {
          const { id, connection, execute } = prepared.get(operation) as Prepared;
          connection.running++;
          try {
            await connection.outlet.room();
            connection.outlet.send(id, [resultText(await execute(operation as Operation), app.log)]);
          } finally {
            connection.running--;
          }
        }),
      async subscribe(operation) {
        const stream = await createSourceEventStream(operation);
        if (!(stream instanceof Stream)) return silent(() => Promise.reject((stream as ExecutionResult).errors?.[0]));
        return silent(
          () => pump(stream, operation as Operation, prepared.get(operation) as Prepared),
          () => stream.end(),
        );
      },
      onError: (_context, _id, _params, errors) => errors.map((error) => publicError(error, app.log).toJSON()),
    },
    server,
    MINUTE,
  );

  return {
    upgrade(request, socket, head) {
      const status =
        request.url?.split('?')[0] !== GRAPHQL_PATH ? '404 Not Found' : isForeign(request, app) && '403 Forbidden';
      if (status)
        socket.on('error', () => {}).end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => socket.destroy());
      else server.handleUpgrade(request, socket, head, (webSocket) => server.emit('connection', webSocket, request));
    },
    close() {
      for (const webSocket of server.clients) webSocket.close(1001, 'The server is shutting down.');
    },
  };
}
