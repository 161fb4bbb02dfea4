import type { IncomingMessage, ServerResponse } from 'node:http';
import { webhookSecretsOf } from '../../actions/configure/sources.js';
import type { App } from '../../graphql/support/context.js';
import type { IngestRequest, SecretNamed, Signing } from '../../kinds/sources/contract.js';
import { PLAIN_KIND, senderOf, sourceKind } from '../../kinds/sources/index.js';
import { mayActOn, type Principal } from '../../model/access.js';
import { InputError } from '../../model/errors.js';
import { truncate } from '../../model/text.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import { ReusedKeyError, type IngestResult } from '../../pipeline/intake/ingest.js';
import { keyInAddress, withoutKey } from './addressKey.js';
import { tokensIn, type Authenticator } from './auth.js';
import type { Bodies } from './body.js';
import { noteDevice, type IsProxy } from './device.js';
import { HttpError, requireMethod, sendJson } from './http.js';
import { IngestRefusal, recordOf, unauthorized } from './ingestRefusals.js';
import { answerOptions, checkOrigin } from './origins.js';
import { segmentSettings, settingsKeyIn } from './segmentSettings.js';

export const INGEST_PREFIX = '/ingest/';
/** Segment's SDKs keep only the origin of their `host`, so their calls arrive here and the key names the source. */
export const SEGMENT_PREFIX = '/v1/';

interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** What follows the source's name. */
  path: string;
  /** Null until the address or the key has named it. */
  source: Source | null;
  signing: Signing;
  /** What the sender must be told in place of the counts. */
  answer: string | undefined;
}

/** `POST /ingest/<source name>`. It answers with success only when the events are on disk. */
export class IngestRoute {
  readonly #app: App;
  readonly #auth: Authenticator;
  readonly #bodies: Bodies;
  readonly #isProxy: IsProxy;

  constructor(app: App, auth: Authenticator, bodies: Bodies, isProxy: IsProxy) {
    this.#app = app;
    this.#auth = auth;
    this.#bodies = bodies;
    this.#isProxy = isProxy;
  }

  /** Answers, or throws the refusal. Resolves with whether the request brought events. */
  async handle(request: IncomingMessage, response: ServerResponse, url: string): Promise<boolean> {
    const { name, path } = splitPath(url);
    const { sources } = this.#app.catalog;
    const exchange: Exchange = { request, response, path, source: null, signing: 'unsigned', answer: undefined };
    const settingsKey = request.method === 'GET' ? settingsKeyIn(path) : null;
    const isOptions = request.method === 'OPTIONS';
    // Before the counting, because somebody who opens the address in a browser has not tried to send anything.
    if (!isOptions && settingsKey === null) requireMethod(request, 'POST');
    try {
      if (name !== null) exchange.source = sources.named(name) ?? (await this.#findLate(name));
      checkOrigin(request.headers, response, () => (exchange.source ? [exchange.source] : sources.all()));
      if (isOptions) {
        answerOptions(request.headers, response, exchange.source);
      } else if (settingsKey !== null) {
        const source = await this.#authorize(exchange, [settingsKey]);
        sendJson(response, 200, segmentSettings(`${this.#app.publicUrl}${INGEST_PREFIX}${source.name}`, settingsKey));
      } else {
        const result = await this.#receive(exchange);
        acknowledge(exchange, result);
        return true;
      }
      return false;
    } catch (error) {
      const refusal = error instanceof ReusedKeyError ? new IngestRefusal(422, 'reused-key', error.message) : error;
      this.#app.ingest.counts.addRefusal(exchange.source, ...recordOf(refusal));
      throw refusal;
    }
  }

  async #receive(exchange: Exchange): Promise<IngestResult> {
    const { request, response, path } = exchange;
    const { headers } = request;
    const sent: IngestRequest = { path, headers, body: await this.#bodies.read(request, response) };
    let { source } = exchange;
    let keyInBody: string | null = null;
    const addressKey = keyInAddress(request);
    if (source) exchange.signing = this.#signingOf(source, sent);
    if (!source || exchange.signing !== 'signed') {
      const tokens = tokensIn(headers.authorization);
      const { open } = source ? sourceKind(source.definition.type) : PLAIN_KIND;
      if (open && tokens.length === 0) keyInBody = open.findKey(sent.body);
      source = await this.#authorize(exchange, keyInBody === null ? tokens : [keyInBody], addressKey);
    }
    if (!source.definition.enabled)
      throw new IngestRefusal(409, 'disabled', `The source "${source.name}" is disabled.`);

    this.#app.ingest.checkRoom(source.id);
    const isKey = addressKey !== null && this.#auth.known(addressKey) !== undefined;
    // Not awaited here, which would keep the body in memory until the commit.
    return this.#accept(exchange, source, isKey ? withoutKey(sent, addressKey) : sent, keyInBody);
  }

  /** The source to which one of these tokens may send. */
  async #authorize(exchange: Exchange, tokens: string[], addressKey: string | null = null): Promise<Source> {
    const { request, response } = exchange;
    const principal = await this.#auth.find(...tokens, addressKey);
    if (!principal) {
      const hasKey = tokens.length > 0 || addressKey !== null;
      throw unauthorized(request.headers, hasKey, exchange.signing, exchange.source?.definition);
    }
    const source = (exchange.source ??= this.#sourceOfKey(principal));
    checkOrigin(request.headers, response, () => [source]);
    if (!mayActOn(principal, 'ingest', source.id))
      throw new IngestRefusal(403, 'wrong-key', `This key may not send events to "${source.name}".`);
    // Addresses end up in logs, so such a key must be good for nothing else.
    if (addressKey !== null && principal.resourceId === null && !this.#auth.knownAmong(tokens))
      throw new IngestRefusal(403, 'wrong-key', `A key in the address must be an ingest key tied to "${source.name}".`);
    return source;
  }

  /** Another replica may have made the source only just now. */
  async #findLate(name: string): Promise<Source> {
    const { catalog } = this.#app;
    await catalog.sync();
    const source = catalog.sources.named(name);
    if (!source) throw new HttpError(404, `There is no source named "${truncate(name, 100)}".`);
    return source;
  }

  #sourceOfKey({ role, resourceId }: Principal): Source {
    const { sources } = this.#app.catalog;
    const reachable = role === 'ingest' && resourceId !== null ? [sources.withId(resourceId)] : sources.all();
    const [source, other] = reachable.filter((each) => each && !each.deleted && sourceKind(each.definition.type).open);
    if (!source) throw new HttpError(404, `This key leads to no ${PLAIN_KIND.name} source.`);
    if (other) throw new InputError('The address names no source. Use an ingest key that is tied to one.');
    return source;
  }

  #signingOf(source: Source, sent: IngestRequest): Signing {
    const { type, signingSecret, configuration } = source.definition;
    const secret: SecretNamed = (name = signingSecret) =>
      name === undefined ? webhookSecretsOf(source) : this.#app.catalog.secret(name);
    return sourceKind(type).receive.verify(sent, secret, configuration);
  }

  #accept(exchange: Exchange, source: Source, sent: IngestRequest, keyInBody: string | null): Promise<IngestResult> {
    const { receive, service } = sourceKind(source.definition.type);
    if (service) return this.#app.webhooks.accept(source, sent);
    const caller = { headers: sent.headers, address: exchange.request.socket.remoteAddress };
    return this.#app.ingest.acceptUnread(source.id, sent.body.length, () => {
      const { configuration } = source.definition;
      const { events, requestKey, requestContent, writeKey, answer } = receive.read(sent, configuration);
      exchange.answer = answer;
      // A key found anywhere else in the body would be stored with the event.
      if (keyInBody !== null && keyInBody !== writeKey)
        throw new IngestRefusal(401, 'wrong-key', 'writeKey must be at the top level of the body.');
      noteDevice(events, caller, this.#isProxy);
      return { sourceId: source.id, events, requestKey, requestContent };
    });
  }
}

/** Some of Segment's libraries, and several senders of webhooks, take any status but 200 for a failure. */
function acknowledge({ response, path, source, answer }: Exchange, result: IngestResult): void {
  if (answer !== undefined)
    response.writeHead(200, { 'content-type': 'text/plain', 'content-length': Buffer.byteLength(answer) }).end(answer);
  else if (path.startsWith(SEGMENT_PREFIX)) sendJson(response, 200, { success: true, ...result });
  else sendJson(response, source && senderOf(source.definition) ? 200 : 202, result);
}

function splitPath(url: string): { name: string | null; path: string } {
  if (!url.startsWith(INGEST_PREFIX)) return { name: null, path: url };
  const end = url.indexOf('/', INGEST_PREFIX.length);
  return end === -1
    ? { name: url.slice(INGEST_PREFIX.length), path: '' }
    : { name: url.slice(INGEST_PREFIX.length, end), path: url.slice(end) };
}
