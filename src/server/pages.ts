import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';

const BUILT = join(import.meta.dirname, '../../dist');

export async function sendPage(_request: IncomingMessage, response: ServerResponse, file: string): Promise<void> {
  const html = await readFile(join(BUILT, file));
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'x-frame-options': 'DENY' }).end(html);
}
