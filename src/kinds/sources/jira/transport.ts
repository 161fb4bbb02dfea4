// Sends jira.js's requests, and turns every failure into a PollError.
// The library's own errors hold the Authorization header, so none is passed on, not even as a cause.
import { unescape } from 'node:querystring';
import { BaseClient } from 'jira.js/clients/baseClient';
import type { Config } from 'jira.js/config';
import type { RequestConfig } from 'jira.js/requestConfig';
import { untilAny } from '../../../lib/abort.js';
import { messageOf } from '../../../model/errors.js';
import { child, isObject, parseJson, type Json, type JsonObject } from '../../../model/json/json.js';
import { truncate } from '../../../model/text.js';
import { hostOf, readProxies } from '../../../network/proxy.js';
import { PollError, type ConnectorOptions } from '../contract.js';

const MAX_RESPONSE_BYTES = 100 * 1024 * 1024;
const DEFAULT_WAIT = 60_000;

export interface TransportOptions extends ConnectorOptions {
  host: string;
  authentication: Config['authentication'];
  signal: AbortSignal;
}

interface Answer {
  status: number;
  headers: Record<string, unknown>;
  data: string;
}

export class Transport extends BaseClient {
  /** Epoch milliseconds by Jira's clock at the last answer, if it said. */
  serverTime: number | null = null;
  readonly #options: TransportOptions;

  constructor(options: TransportOptions) {
    super({
      host: options.host,
      authentication: options.authentication,
      baseRequestConfig: {
        proxy: proxyFor(options.host),
        maxRedirects: 0,
        maxContentLength: MAX_RESPONSE_BYTES,
        responseType: 'text',
        validateStatus: null,
      },
    } as Config);
    this.#options = options;
  }

  override async sendRequest<T>(request: RequestConfig): Promise<T> {
    const answer = await this.#send(request);
    const body = objectIn(answer.data);
    const failure = this.#failureIn(answer, body, request.url ?? '');
    if (failure) throw failure;
    this.serverTime = Date.parse(String(answer.headers.date)) || null;
    return body as T;
  }

  async #send(request: RequestConfig): Promise<Answer> {
    const { signal, requestTimeout, beforeRequest, host } = this.#options;
    signal.throwIfAborted();
    beforeRequest();
    // Axios's own timeout never fires while a body drips in.
    const timeout = AbortSignal.timeout(requestTimeout);
    try {
      return await untilAny([signal, timeout], (either) =>
        this.sendRequestFullResponse<string>({ ...request, signal: either }),
      );
    } catch (error) {
      signal.throwIfAborted();
      const reason = timeout.aborted ? `timed out after ${requestTimeout} ms` : messageOf(error);
      throw new PollError('unreachable', `Jira at ${new URL(host).host} did not answer: ${reason}.`);
    }
  }

  #failureIn({ status, headers }: Answer, body: JsonObject | null, path: string): PollError | null {
    const retryAt = retryTime(headers);
    if (status === 429) {
      const until = retryAt ?? Date.now() + DEFAULT_WAIT;
      return new PollError('rate-limited', `Jira: rate limited until ${new Date(until).toISOString()}.`, until);
    }
    // With a bad token Jira may answer 200 as if to a visitor, who sees no issues.
    if (status === 401 || /AUTHENTICATED_FAILED|AUTHENTICATION_DENIED/.test(String(headers['x-seraph-loginreason']))) {
      return new PollError('unauthorized', 'Jira: token rejected. Check that the secret is right and has not expired.');
    }
    if (status === 403) {
      return new PollError('unauthorized', `Jira: access denied to ${path}. Let the account browse the project.`);
    }
    if (status === 407) return new PollError('unreachable', 'Jira: the proxy refused its user name or password.');
    if (status === 400) return this.refusal(child(body, 'errorMessages'));
    if (status === 404 || status === 410) {
      return new PollError('not-found', `Jira has no ${path} (${status}). Check baseUrl and deployment.`);
    }
    if (status >= 300 && status < 400) {
      return new PollError('bad-settings', `Jira redirected (${status}). Set baseUrl to the site's final address.`);
    }
    if (status >= 500) return new PollError('unreachable', `Jira failed with status ${status}.`, retryAt);
    if ((status === 200 || status === 201) && body !== null) return null;
    return new PollError('bad-response', `Jira's answer to ${path} (${status}) is not a JSON object. Check baseUrl.`);
  }

  /** `messages` are Jira's own reasons. */
  refusal(messages: Json | undefined): PollError {
    let text = Array.isArray(messages) ? messages.filter((message) => typeof message === 'string').join(' ') : '';
    // A proxy may quote the request's headers back.
    for (const secret of secretsOf(this.#options.authentication)) text = text.replaceAll(secret, '[hidden]');
    return new PollError('bad-settings', `Jira refused the request. Check project and jql. ${truncate(text, 500)}`);
  }
}

/** In Axios's form, where false keeps it from choosing one itself. */
function proxyFor(address: string): RequestConfig['proxy'] {
  const proxy = readProxies()(new URL(address));
  if (!proxy) return false;
  const { protocol, port, username, password } = proxy;
  const auth = username ? { username: unescape(username), password: unescape(password) } : undefined;
  return { protocol, host: hostOf(proxy), port: Number(port) || (protocol === 'https:' ? 443 : 80), auth };
}

function secretsOf(authentication: Config['authentication']): string[] {
  if (authentication && 'basic' in authentication) {
    const { email, apiToken } = authentication.basic;
    return [Buffer.from(`${email}:${apiToken}`).toString('base64'), apiToken];
  }
  return authentication && 'oauth2' in authentication ? [String(authentication.oauth2.accessToken)] : [];
}

function objectIn(text: string): JsonObject | null {
  try {
    const value = parseJson(text);
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

/** `Retry-After` is seconds or a date. */
function retryTime(headers: Answer['headers']): number | null {
  const value = String(headers['retry-after']);
  return /^\d{1,9}$/.test(value) ? Date.now() + Number(value) * 1000 : Date.parse(value) || null;
}
