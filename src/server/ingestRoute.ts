import type { IncomingMessage, ServerResponse } from 'node:http';
import { mayActOn, type Principal } from '../model/access.js';
import { InputError } from '../model/errors.js';
import { truncate } from '../model/text.js';
import type { IngestResult } from '../pipeline/ingest/ingest.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import type { Source } from '../pipeline/resources.js';
import type { IngestRequest } from '../sources/contract.js';
import { findWriteKey, readHttpRequest } from '../sources/http/read.js';
import { isRightlySigned } from '../sources/signature.js';
import { tokenIn, type Authenticator } from './auth.js';
import type { Bodies } from './body.js';
import { HttpError, requireMethod } from './http.js';

export const INGEST_PREFIX = '/ingest/';
/** Segment's SDKs keep only the origin of their `host`, so their calls arrive here and the key names the source. */
export const SEGMENT_PREFIX = '/v1/';

const PREFLIGHT = {
  'access-control-allow-methods': 'POST',
  'access-control-max-age': '600',
};

/** `POST /ingest/<source name>`. It answers 202 only when the events are on disk. */
export class IngestRoute {
  readonly #pipeline: Pipeline;
  readonly #auth: Authenticator;
  readonly #bodies: Bodies;

  constructor(pipeline: Pipeline, auth: Authenticator, bodies: Bodies) {
    this.#pipeline = pipeline;
    this.#auth = auth;
    this.#bodies = bodies;
  }

  /** Resolves with the answer to send, or with null when it has answered a preflight itself. */
  async handle(request: IncomingMessage, response: ServerResponse, url: string): Promise<IngestResult | null> {
    const { headers } = request;
    const { name, path } = splitPath(url);
    const { sources } = this.#pipeline.catalog;
    let source = name === null ? null : (sources.named(name) ?? (await this.#findLate(name)));
    if (headers.origin !== undefined) allowOrigin(response, headers.origin, source ? [source] : sources.all());
    if (request.method === 'OPTIONS' && headers.origin !== undefined) {
      const asked = headers['access-control-request-headers'] ?? '';
      response.writeHead(204, { ...PREFLIGHT, 'access-control-allow-headers': asked }).end();
      return null;
    }
    requireMethod(request, 'POST');

    const sent: IngestRequest = { path, headers, body: await this.#bodies.read(request, response) };
    let keyInBody: string | null = null;
    if (!source || !this.#isSigned(source, sent)) {
      let token = tokenIn(headers.authorization);
      if (token === null && (source?.definition.type ?? 'http') === 'http') token = keyInBody = findWriteKey(sent.body);
      const principal = token === null ? undefined : (this.#auth.known(token) ?? (await this.#auth.find(token)));
      if (!principal) throw unauthorized(sent);
      if (!source) {
        source = this.#sourceOfKey(principal);
        if (headers.origin !== undefined) allowOrigin(response, headers.origin, [source]);
      }
      if (!mayActOn(principal, 'ingest', source.id))
        throw new HttpError(403, `This key may not send events to "${source.name}".`);
    }
    if (!source.definition.enabled) throw new HttpError(409, `The source "${source.name}" is disabled.`);

    // Not awaited here, which would keep the body in memory until the commit.
    return this.#accept(source, sent, keyInBody);
  }

  /** Another replica may have made the source only just now. */
  async #findLate(name: string): Promise<Source> {
    const { catalog } = this.#pipeline;
    await catalog.sync();
    const source = catalog.sources.named(name);
    if (!source) throw new HttpError(404, `There is no source named "${truncate(name, 100)}".`);
    return source;
  }

  #sourceOfKey({ role, resourceId }: Principal): Source {
    const { sources } = this.#pipeline.catalog;
    const reachable = role === 'ingest' && resourceId !== null ? [sources.withId(resourceId)] : sources.all();
    const [source, other] = reachable.filter((each) => each?.definition.type === 'http' && !each.deleted);
    if (!source) throw new HttpError(404, 'This key leads to no http source.');
    if (other) throw new InputError('The address names no source. Use an ingest key that is tied to one.');
    return source;
  }

  #isSigned(source: Source, { headers, body }: IngestRequest): boolean {
    const { type, signingSecret } = source.definition;
    const signature = headers[type === 'jira' ? 'x-hub-signature' : 'x-hub-signature-256'];
    if (typeof signature !== 'string') return false;
    const secret = signingSecret === undefined ? source.ownSecret : this.#pipeline.catalog.secret(signingSecret);
    return secret !== undefined && isRightlySigned(signature, secret, body);
  }

  #accept(source: Source, sent: IngestRequest, keyInBody: string | null): Promise<IngestResult> {
    const { definition } = source;
    if (definition.type !== 'http') return this.#pipeline.webhooks.accept(source, definition.type, sent);
    const { events, requestKey, writeKey } = readHttpRequest(sent, definition.configuration);
    // A key found anywhere else in the body would be stored with the event.
    if (keyInBody !== null && keyInBody !== writeKey)
      throw new HttpError(401, 'writeKey must be at the top level of the body.');
    return this.#pipeline.ingest.accept({ sourceId: source.id, events, requestKey });
  }
}

function splitPath(url: string): { name: string | null; path: string } {
  if (!url.startsWith(INGEST_PREFIX)) return { name: null, path: url };
  const end = url.indexOf('/', INGEST_PREFIX.length);
  return end === -1
    ? { name: url.slice(INGEST_PREFIX.length), path: '' }
    : { name: url.slice(INGEST_PREFIX.length, end), path: url.slice(end) };
}

function allowOrigin(response: ServerResponse, origin: string, sources: readonly Source[]): void {
  if (
    !sources.some(({ definition }) => definition.type === 'http' && definition.configuration.origins?.includes(origin))
  ) {
    response.removeHeader('access-control-allow-origin');
    throw new HttpError(
      403,
      `Pages on ${truncate(origin, 200)} may not send events. List it in the source's "origins".`,
    );
  }
  response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'origin');
}

function unauthorized({ headers }: IngestRequest): HttpError {
  const isSigned = headers['x-hub-signature-256'] !== undefined || headers['x-hub-signature'] !== undefined;
  const message = isSigned
    ? "The signature does not match. Check that the webhook has this source's secret."
    : 'Sign the request with the source\'s webhook secret, or send an ingest key as "Authorization: Bearer <key>".';
  return new HttpError(401, message, { 'www-authenticate': 'Bearer' });
}
