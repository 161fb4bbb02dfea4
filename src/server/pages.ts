import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { HttpError } from './http.js';

const BUILT = join(import.meta.dirname, '../../dist');

export async function sendPage(_request: IncomingMessage, response: ServerResponse, file: string): Promise<void> {
  const html = await readFile(join(BUILT, file));
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'x-frame-options': 'DENY' }).end(html);
}

export async function handlePage(_request: IncomingMessage, _response: ServerResponse, _path: string): Promise<void> {
  throw new HttpError(404, 'There is nothing at this address.');
}
