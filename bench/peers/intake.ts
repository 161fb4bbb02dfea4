import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';

/** The front door of every peer: node:http checks the key, parses the body, and answers when `accept` has finished. */
export function serveIntake<Body>(accept: (body: Body, text: string) => Promise<unknown> | void): Server {
  const authorization = `Bearer ${process.env.TOKEN}`;
  const server = createServer((request, response) => {
    if (request.headers.authorization !== authorization) return void response.writeHead(401).end();
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', async () => {
      const text = (chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)).toString();
      const body = JSON.parse(text) as Body;
      await accept(body, text);
      const answer = `{"accepted":${Array.isArray(body) ? body.length : 1},"duplicates":0}`;
      response.writeHead(202, { 'content-type': 'application/json', 'content-length': answer.length }).end(answer);
    });
  });
  return server.listen(0, '127.0.0.1', () => {
    console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
}
