import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { Context, type App } from '../../graphql/support/context.js';
import type { Connections } from '../limits/connections.js';
import type { Authenticator } from './auth.js';
import type { Bodies } from './body.js';
import { HttpError, prefixOf, whenOver } from './http.js';
import { sendPage } from './pages.js';
import type { Yoga } from './yoga.js';

export const GRAPHQL_PATH = '/graphql';

/** The types in which Yoga sends a subscription. */
const STREAMED = /text\/event-stream|multipart\/mixed/;

export interface HttpContext {
  app: App;
  yoga: Yoga;
  auth: Authenticator;
  connections: Connections;
}

/** Refuses pages on other sites. They cannot have a key by accident, so this is a second line of defence. */
export function isForeign({ headers: { origin, host } }: IncomingMessage, app: App): boolean {
  if (origin === undefined) return false;
  const page = URL.parse(origin);
  return page?.host !== host && page?.origin !== new URL(app.publicUrl).origin;
}

/** GraphQL over HTTP and server-sent events, and GraphiQL for a browser. */
export async function handleGraphql(
  { app, yoga, auth, connections }: HttpContext,
  bodies: Bodies,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { method, headers } = request;
  if (method === 'GET' && headers.accept?.includes('text/html') && headers.authorization === undefined) {
    return sendPage(response, 'graphiql.html', prefixOf(app.publicUrl));
  }
  if (isForeign(request, app))
    throw new HttpError(403, 'Pages on other sites may not use this API. Behind a proxy, set SLUICE_PUBLIC_URL.');
  const principal = await auth.require(request);
  connections.recognise(request.socket);
  await app.catalog.sync();
  // The body is read here, within the same limits as ingest, and Yoga gets a copy of the request that replays it.
  const body = await bodies.read(request, response);
  const { 'content-encoding': _, 'content-length': __, ...plainHeaders } = headers;
  const replay = Object.assign(Readable.from([body]), {
    method,
    url: request.url,
    headers: plainHeaders,
    socket: request.socket,
  });
  const api = new Context(app, principal);
  // Not after `handle`, which never returns if the client leaves in the middle of a write.
  whenOver(request, response, () => api.release());
  connections.awaitAnswer(response);
  await yoga.handle(replay, response, { api });
  if (!response.writableEnded && STREAMED.test(headers.accept ?? '')) connections.stream(request.socket);
}
