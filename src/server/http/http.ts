import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';

/** A refusal with its own status. The message is safe to show. */
export class HttpError extends Error {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;

  constructor(status: number, message: string, headers: OutgoingHttpHeaders = {}) {
    super(message);
    this.status = status;
    this.headers = headers;
  }
}

export function nothingHere(): HttpError {
  return new HttpError(404, 'There is nothing at this address.');
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers?: OutgoingHttpHeaders): void {
  const text = JSON.stringify(body);
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
    ...headers,
  });
  response.end(text);
}

export function requireMethod({ method = '' }: IncomingMessage, ...allowed: string[]): void {
  if (!allowed.includes(method))
    throw new HttpError(405, `Use ${allowed.join(' or ')}, not ${method}.`, { allow: allowed.join(', ') });
}

/** A response that is queued behind another is never closed if its connection is, so the socket is watched for it. */
export function whenOver({ socket }: IncomingMessage, response: ServerResponse, then: () => void): void {
  if (socket.destroyed) return then();
  if (response.socket) return void response.on('close', then);
  socket.once('close', then);
  response.once('close', () => (socket.off('close', then), then()));
}

/** The path that a proxy serves Sluice under, such as `/sluice`, or nothing. */
export function prefixOf(publicUrl: string): string {
  return new URL(publicUrl).pathname.replace(/\/$/, '');
}

/** A request's target as it would be at the root. Some proxies strip the prefix, and others pass it on. */
export function withoutPrefix(target: string, prefix: string): string {
  if (prefix === '' || !target.startsWith(prefix)) return target;
  const rest = target.slice(prefix.length);
  return rest.startsWith('/') ? rest : /^(\?|$)/.test(rest) ? `/${rest}` : target;
}
