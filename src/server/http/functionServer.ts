// Filters and Transforms as Knative subscribers. `sluice function` starts from zero on a request, so this imports little.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { cloudEventMode } from '../../model/cloudEvents.js';
import { InputError, messageOf } from '../../model/errors.js';
import { Bodies } from './body.js';
import { refusalFor } from './failures.js';
import { refusing, type Answer, type FunctionRequest } from './functionAnswer.js';
import { HttpError, requireMethod, sendJson } from './http.js';

export interface FunctionServer {
  url: string;
  /** Stops taking requests. Those under way are still answered. */
  close: () => void;
}

/** Either may throw a refusal. */
export interface Functions {
  answer(request: FunctionRequest, path: string): Answer | Promise<Answer>;
  checkReady?(): void;
}

export type Log = (line: string) => void;

function addressIn({ PORT, SLUICE_HOST }: NodeJS.ProcessEnv): { host: string; port: number } {
  const port = PORT?.trim() || '8080';
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new InputError('expected a whole number from 0 to 65535', ['PORT']);
  return { host: SLUICE_HOST?.trim() || '127.0.0.1', port: Number(port) };
}

export async function serveFunctions(
  functions: Functions,
  environment: NodeJS.ProcessEnv,
  log: Log,
): Promise<FunctionServer> {
  const bodies = new Bodies();
  const faults = { error: (fields: unknown): void => log(`A request failed: ${JSON.stringify(fields)}`) };

  function send(response: ServerResponse, { status, headers, body, error, logLine }: Answer): void {
    if (logLine) log(logLine);
    // Otherwise the sender puts its next event on a connection that is about to close.
    if (!http.listening) response.setHeader('connection', 'close');
    if (error !== undefined) sendJson(response, status, { error }, headers);
    else response.writeHead(status, { 'content-length': body?.length ?? 0, ...headers }).end(body);
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, method, url = '' } = request;
    if (method === 'GET' && (url === '/healthz' || url === '/readyz')) {
      if (url === '/readyz') functions.checkReady?.();
      return sendJson(response, 200, { status: 'ok' });
    }
    requireMethod(request, 'POST');
    const mode = cloudEventMode(headers);
    if (mode === null) throw new InputError('Expected a CloudEvent: ce-* headers, or application/cloudevents+json.');
    if (mode === 'batch') throw new HttpError(415, 'A function takes one CloudEvent at a time, not a batch.');
    const body = await bodies.read(request, response);
    send(response, await functions.answer({ mode, headers, body }, url));
  }

  // Knative keeps an idle connection for 90 seconds. To close one first could fail an event that is just being sent.
  const http = createServer({ keepAliveTimeout: 95_000 }, (request, response) => {
    // A connection that is kept alive would hold up the end of the process.
    response.once('close', () => http.listening || http.closeIdleConnections());
    handle(request, response).catch((error: unknown) => send(response, refusing(refusalFor(error, faults))));
  });
  const { host, port } = addressIn(environment);
  await once(http.listen({ host, port }), 'listening').catch((error: unknown) => {
    throw new InputError(`Cannot listen on ${host}:${port}. Check PORT and SLUICE_HOST. (${messageOf(error)})`);
  });
  const bound = http.address() as AddressInfo;
  const url = `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`;
  return { url, close: () => void http.close() };
}
