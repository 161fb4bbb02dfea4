// GraphQL over WebSocket. graphql-ws keeps the protocol, and Yoga's plugins check each operation as they do over HTTP.
// Results are written here, because graphql-ws would execute and serialise them again for every subscriber.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  createSourceEventStream,
  getOperationAST,
  OperationTypeNode,
  type ExecutionResult,
  type GraphQLError,
} from 'graphql';
import { CloseCode, handleProtocols, makeServer, type SubscribeMessage } from 'graphql-ws';
import { WebSocketServer } from 'ws';
import { Context } from '../../graphql/support/context.js';
import { apiError, publicError } from '../../graphql/support/errors.js';
import { Stream } from '../../graphql/support/streams.js';
import { checkDepth, restoreIntegers, type Json } from '../../model/json/json.js';
import { LIMITS } from '../../model/limits.js';
import { NEEDS_KEY, tokenIn } from '../http/auth.js';
import { REQUEST_DEPTH } from '../http/exactJson.js';
import { GRAPHQL_PATH, isForeign, type HttpContext } from '../http/graphqlRoute.js';
import { prefixOf, withoutPrefix } from '../http/http.js';
import { Renderers, resultText, type Operation } from './renderer.js';
import { SocketSession } from './socketSession.js';

interface Prepared {
  id: string;
  session: SocketSession;
  execute: (operation: Operation) => Promise<ExecutionResult>;
  isQuery: boolean;
}

/** The close code on which clients reconnect, and subscribe again. */
const GOING_AWAY = 1001;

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

/** Returns what ends them: it waits up to this many milliseconds for a client's answers, then tells it to reconnect. */
export function serveWebSockets({ app, yoga, auth, connections }: HttpContext): (patience: number) => Promise<void> {
  const server = new WebSocketServer({ noServer: true, maxPayload: LIMITS.frameBytes, handleProtocols });
  const sessions = new Set<SocketSession>();
  const prepared = new WeakMap<object, Prepared>();
  const renderers = new Renderers();

  app.catalog.on('change', ({ access }) => {
    for (const session of access ? sessions : []) {
      if (session.principal && auth.isRevoked(session.principal.id))
        session.close(CloseCode.Forbidden, 'The key was revoked.');
    }
  });

  async function prepare(
    session: SocketSession,
    id: string,
    rounded: SubscribeMessage['payload'],
  ): Promise<Operation | readonly GraphQLError[]> {
    checkDepth(rounded, REQUEST_DEPTH);
    const message = restoreIntegers(session.message, { payload: rounded as unknown as Json });
    const params = (message as unknown as SubscribeMessage).payload;
    const { operationName, variables: variableValues } = params;
    const { principal } = session;
    if (!principal || auth.isRevoked(principal.id)) throw apiError('UNAUTHENTICATED', NEEDS_KEY);
    const envelope = yoga.getEnveloped({ params, api: new Context(app, principal) });
    const document = envelope.parse(params.query);
    const errors: readonly GraphQLError[] = envelope.validate(envelope.schema, document);
    if (errors.length > 0) return errors;
    const kind = getOperationAST(document, operationName)?.operation;
    session.begin(id, kind !== OperationTypeNode.SUBSCRIPTION);
    await app.catalog.sync();
    const contextValue = await envelope.contextFactory();
    const operation = { schema: envelope.schema, document, operationName, variableValues, contextValue };
    prepared.set(operation, {
      id: JSON.stringify(id),
      session,
      execute: envelope.execute,
      isQuery: kind === OperationTypeNode.QUERY,
    });
    return operation;
  }

  async function answer(operation: Operation, { id, session, execute, isQuery }: Prepared): Promise<void> {
    const run = async (): Promise<void> => {
      await session.writer.room();
      try {
        if (!session.isOpen) return;
        const text = resultText(await execute(operation), app.log);
        session.writer.gather();
        session.writer.send(id, [text]);
      } finally {
        void session.writer.room().then(() => operation.contextValue.api.release());
      }
    };
    // Mutations do not wait, so that a consumer's acknowledgements share commits.
    await (isQuery ? session.inTurn(run) : run());
  }

  async function pump(
    stream: Stream<object>,
    operation: Operation,
    { id, session: { writer } }: Prepared,
  ): Promise<void> {
    const renderer = renderers.for(operation);
    for await (const batch of stream.batches()) {
      const shared = stream.isShared();
      // Not asking for more is the back-pressure: the stream then falls behind, and later reads on from the store.
      if (writer.isFull) await writer.room();
      const rendered = renderer.render(batch, shared);
      const results = Array.isArray(rendered) ? rendered : await rendered;
      // Other subscriptions on this connection may have filled it meanwhile.
      while (writer.isFull) await writer.room();
      if (!stream.isEnded) writer.send(id, results);
    }
  }

  const protocol = makeServer<Record<string, unknown>, SocketSession>({
    async onConnect({ connectionParams, extra: session }) {
      const { headers, socket } = session.request;
      const given = connectionParams?.authorization ?? connectionParams?.Authorization ?? headers.authorization;
      session.principal = await auth.find(tokenIn(given));
      if (session.principal) connections.recognise(socket);
      return session.principal !== undefined;
    },
    // Armor and the parser throw. Uncaught, that would close the whole connection.
    onSubscribe: ({ extra: session }, id, params) =>
      prepare(session, id, params).catch((error: unknown) => [publicError(error, app.log)]),
    execute: (operation) => silent(() => answer(operation as Operation, prepared.get(operation) as Prepared)),
    async subscribe(operation) {
      // Uncaught, an error here would close the connection at every reconnection.
      const stream = await createSourceEventStream(operation).catch((error: unknown) => ({ errors: [error] }));
      if (!(stream instanceof Stream)) return silent(() => Promise.reject((stream as ExecutionResult).errors?.[0]));
      return silent(
        () => pump(stream, operation as Operation, prepared.get(operation) as Prepared),
        () => stream.end(),
      );
    },
    onError({ extra: session }, id, _params, errors) {
      session.end(id);
      return errors.map((error) => publicError(error, app.log).toJSON());
    },
    onComplete: ({ extra: session }, id) => session.end(id),
  });

  connections.http.on('upgrade', (request, socket, head) => {
    const [path] = withoutPrefix(request.url ?? '/', prefixOf(app.publicUrl)).split('?');
    const status = path !== GRAPHQL_PATH ? '404 Not Found' : isForeign(request, app) && '403 Forbidden';
    if (status) {
      socket.on('error', () => {}).end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => socket.destroy());
      return;
    }
    server.handleUpgrade(request, socket, head, (webSocket) => {
      const session = new SocketSession(webSocket, request, protocol, app.log);
      sessions.add(session);
      webSocket.once('close', () => sessions.delete(session));
    });
  });

  return async (patience) => {
    server.close();
    const endsAt = performance.now() + patience;
    const dismiss = async (session: SocketSession): Promise<void> => {
      while (session.isBusy && performance.now() < endsAt) await sleep(10);
      session.close(GOING_AWAY, 'The server is shutting down.');
    };
    await Promise.all([...sessions].map(dismiss));
  };
}
