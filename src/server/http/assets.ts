// The pages' scripts, styles and fonts. The build puts a compressed copy beside each that gains by it.
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import serveFolder from 'express-static-gzip';
import { nothingHere } from './http.js';

const serve = serveFolder(join(import.meta.dirname, '../../../dist/console/assets'), {
  index: false,
  // Each name holds a hash of the content.
  serveStatic: { immutable: true, maxAge: '1y', acceptRanges: false, redirect: false },
});

/** Settles only by throwing, when the file cannot be sent. */
export async function sendAsset(request: IncomingMessage, response: ServerResponse, name: string): Promise<never> {
  if (!/^[\w.-]+$/.test(name)) throw nothingHere();
  // A response that is queued behind another is never closed if its connection is, and its file would stay open.
  if (!response.socket) await once(response, 'socket');
  response.setHeader('x-content-type-options', 'nosniff');
  // As Express would give it. A file that never changes has no use for the headers that set conditions.
  const headers = { 'accept-encoding': request.headers['accept-encoding'] };
  const asked = { method: request.method, url: `/${name}`, path: `/${name}`, headers };
  const fault = await new Promise((resolve) => serve(asked, response, resolve));
  // These were meant for the file, and would be wrong for the refusal.
  for (const header of ['content-encoding', 'cache-control']) response.removeHeader(header);
  throw fault ?? nothingHere();
}
