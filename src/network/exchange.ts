// One request on undici's lowest-level interface: no stream, no abort signal, and one timer.
import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { LONGEST_TIMER } from '../lib/worker.js';
import type { NoResponse, OutboundRequest, OutboundResponse } from './contract.js';

/** Enough to read an ordinary answer to its end, which keeps the connection usable. */
const DEFAULT_BODY_LIMIT = 16 * 1024;

/** The message is safe to show. Other errors' messages quote the host, which may be part of a secret. */
export class OutboundError extends Error {}

const NOT_CONNECTED = 'No connection could be made in time. Check the address and any firewall.';
export const NAME_NOT_FOUND = 'The host name was not found. Check the address.';
const CHECK_PROXY = 'Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.';

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'The connection was refused. Check that the receiver is running, and its port.',
  ENOTFOUND: NAME_NOT_FOUND,
  EAI_AGAIN: 'The host name could not be looked up.',
  ECONNRESET: 'The receiver closed the connection without an answer.',
  UND_ERR_SOCKET: 'The receiver closed the connection without an answer.',
  UND_ERR_CONNECT_TIMEOUT: NOT_CONNECTED,
  UND_ERR_DESTROYED: 'Sluice stopped before the answer came.',
  ERR_SSL_WRONG_VERSION_NUMBER: 'The receiver does not speak TLS. Check whether the address should start with http://.',
};

function causeOf(error: Error): string {
  if (error instanceof OutboundError) return error.message;
  const code = (error as NodeJS.ErrnoException).code ?? error.name;
  if (/CERT|SIGNATURE/.test(code)) {
    return `The receiver's TLS certificate was refused (${code}). For a private authority, set NODE_EXTRA_CA_CERTS.`;
  }
  return CAUSES[code] ?? `The request failed (${code}).`;
}

/** Null unless the proxy is what failed. undici gives a proxy's status only in its message. */
function proxyCauseOf({ message, code, syscall }: NodeJS.ErrnoException): string | null {
  const status = /^Proxy .*\((\d{3})\)/.exec(message)?.[1];
  if (status) return `The proxy answered ${status}, and did not pass the request on. ${CHECK_PROXY}`;
  const isUnreached = syscall === 'connect' || syscall === 'getaddrinfo' || code === 'UND_ERR_PRX_CONN';
  return isUnreached ? `The proxy could not be reached (${code}). ${CHECK_PROXY}` : null;
}

export class Exchange implements Dispatcher.DispatchHandler {
  readonly #request: OutboundRequest;
  readonly #isProxied: boolean;
  readonly #resolve: (result: OutboundResponse | NoResponse) => void;
  readonly #deadline: NodeJS.Timeout;
  readonly #chunks: Buffer[] = [];
  #controller: Dispatcher.DispatchController | undefined;
  #head: { status: number; headers: IncomingHttpHeaders } | undefined;
  #room = 0;
  #timedOut: Error | undefined;

  constructor(request: OutboundRequest, isProxied: boolean, resolve: (result: OutboundResponse | NoResponse) => void) {
    this.#request = request;
    this.#isProxied = isProxied;
    this.#resolve = resolve;
    // A longer delay overflows, and the timer would fire at once.
    this.#deadline = setTimeout(() => this.#timeOut(), Math.min(request.timeout, LONGEST_TIMER));
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    // The deadline passed while connecting. The attempt is on record as failed, so it must not be sent now.
    if (this.#timedOut) controller.abort(this.#timedOut);
  }

  onResponseStart(_: Dispatcher.DispatchController, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.#head = { status, headers };
    this.#room = this.#request.bodyLimit?.(status, headers) ?? DEFAULT_BODY_LIMIT;
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    this.#room -= chunk.length;
    if (this.#room >= 0) this.#chunks.push(chunk);
    else controller.abort(new OutboundError('The response is too large.'));
  }

  onResponseEnd(): void {
    this.#finish(null);
  }

  onResponseError(_: Dispatcher.DispatchController | undefined, error: Error): void {
    this.#finish(error);
  }

  #timeOut(): void {
    const late = `No answer within ${this.#request.timeout / 1000} s.`;
    this.#timedOut = new OutboundError(this.#controller ? late : NOT_CONNECTED);
    this.#finish(this.#timedOut);
    this.#controller?.abort(this.#timedOut);
  }

  #kindOf(error: NodeJS.ErrnoException | null): NoResponse['kind'] {
    // undici starts a request only on an open connection, and writes a buffer in the same step.
    if (this.#controller) return this.#timedOut ? 'unanswered' : 'interrupted';
    // It would refuse this request every time, so that has to count against it.
    return error?.code === 'UND_ERR_INVALID_ARG' ? 'refused' : 'unavailable';
  }

  /** Once the status has arrived it stands, whatever becomes of the body: a message that was taken is not sent again. */
  #finish(error: Error | null): void {
    clearTimeout(this.#deadline);
    const proxyCause = error && this.#isProxied && proxyCauseOf(error);
    if (proxyCause) return this.#resolve({ kind: 'unavailable', error: proxyCause });
    if (!this.#head)
      return this.#resolve({
        kind: this.#kindOf(error),
        error: error ? causeOf(error) : 'The response had no status.',
      });
    const cut = this.#room < 0 ? 'too-large' : error && 'interrupted';
    this.#resolve({ status: this.#head.status, headers: this.#head.headers, body: Buffer.concat(this.#chunks), cut });
  }
}
