import { once } from 'node:events';
import { createServer, type Server as HttpServer, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../model/duration.js';
import { LIMITS } from '../../model/limits.js';

export interface ConnectionLimits {
  most: number;
  /** Milliseconds: for a request's headers, for all of a request, and without a byte moving either way. */
  headersTime: number;
  requestTime: number;
  silentTime: number;
}

const USUAL: ConnectionLimits = {
  most: LIMITS.connections,
  headersTime: 20 * SECOND,
  requestTime: 2 * MINUTE,
  silentTime: 2 * MINUTE,
};

/** Longer than the minute after which load balancers close an idle connection, so that they always close first. */
const KEEP_ALIVE = 65 * SECOND;

/** An HTTP server that slow and idle clients cannot use up. */
export class Connections {
  readonly http: HttpServer;
  readonly #limits: ConnectionLimits;
  readonly #open = new Set<Socket>();
  /** Those on which no key or signature has been shown, oldest first. */
  readonly #strangers = new Set<Socket>();
  readonly #streaming = new WeakSet<Socket>();

  constructor(limits: ConnectionLimits = USUAL) {
    this.#limits = limits;
    this.http = createServer({
      keepAliveTimeout: KEEP_ALIVE,
      headersTimeout: limits.headersTime,
      requestTimeout: limits.requestTime,
      connectionsCheckingInterval: limits.headersTime / 4,
    });
    this.http.setTimeout(limits.silentTime).on('connection', (socket) => this.#admit(socket));
  }

  get size(): number {
    return this.#open.size;
  }

  get isClosing(): boolean {
    return !this.http.listening;
  }

  /** Keeps a connection from being dropped to make room. */
  recognise(socket: Socket): void {
    this.#strangers.delete(socket);
  }

  /** For an answer that may take long to make. The silence until it begins is not the client's, so it closes nothing. */
  awaitAnswer(response: ServerResponse): void {
    response.on('timeout', (socket: Socket) => response.headersSent && socket.destroy());
  }

  /** Marks a connection whose response never ends, so that shutdown does not wait for it. */
  stream(socket: Socket): void {
    // Yoga lifts the timeout. Its pings keep a stream open for as long as the client reads them.
    this.#streaming.add(socket.setTimeout(this.#limits.silentTime));
  }

  /** Stops listening, gives requests under way this many milliseconds to finish, then drops what is left. */
  async close(patience: number): Promise<void> {
    const closed = once(this.http.close(), 'close');
    // A connection that is kept alive would otherwise go on bringing requests.
    this.http.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
    const closingIdle = setInterval(() => {
      this.http.closeIdleConnections();
      // An event stream that stops without `complete` is what makes its client reconnect.
      for (const socket of this.#open) if (socket.bytesRead === 0 || this.#streaming.has(socket)) socket.destroy();
    }, 20);
    await Promise.race([closed, sleep(patience, null, { ref: false })]);
    clearInterval(closingIdle);
    for (const socket of this.#open) socket.destroy();
  }

  /** When full it drops the oldest stranger, which is the newcomer only if all the others have shown a key. */
  #admit(socket: Socket): void {
    this.#open.add(socket);
    this.#strangers.add(socket.once('close', () => this.#forget(socket)));
    if (this.#open.size <= this.#limits.most) return;
    const [oldest = socket] = this.#strangers;
    this.#forget(oldest.destroy());
  }

  #forget(socket: Socket): void {
    this.#open.delete(socket);
    this.#strangers.delete(socket);
  }
}
