import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { unzip } from 'node:zlib';
import { InputError, LimitError, OverloadError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import { HttpError } from './http.js';

const decompress = promisify(unzip);

/** All the bodies that may be in memory at once. */
const TOTAL_BYTES = 4 * LIMITS.requestBytes;

function tooLarge(): LimitError {
  return new LimitError(`A request holds at most ${LIMITS.requestBytes / 1024 / 1024} MB.`);
}

/** Reads request bodies within the limit for one, and within a limit for all of them together. */
export class Bodies {
  #held = 0;

  /** The body, decompressed. It counts against the total until the response has been sent. */
  async read(request: IncomingMessage, response: ServerResponse): Promise<Buffer> {
    const { 'content-length': declared, 'content-encoding': encoding = 'identity' } = request.headers;
    if (Number(declared) > LIMITS.requestBytes) throw tooLarge();
    let size = 0;
    let open = true;
    const hold = (bytes: number): void => {
      if (size + bytes > LIMITS.requestBytes) throw tooLarge();
      if (this.#held + bytes > TOTAL_BYTES) throw new OverloadError('Too many large requests are under way.');
      size += bytes;
      if (open) this.#held += bytes;
    };
    response.once('close', () => {
      open = false;
      this.#held -= size;
    });

    const body = await collect(request, hold);
    if (encoding === 'identity') return body;
    if (!/^(x-)?gzip$|^deflate$/i.test(encoding)) throw new HttpError(415, 'Send the body as it is, or with gzip.');
    const plain = await decompress(body, { maxOutputLength: LIMITS.requestBytes }).catch((error: unknown) => {
      throw error instanceof RangeError ? tooLarge() : new InputError(`The body is not valid ${encoding}.`);
    });
    hold(Math.max(0, plain.length - size));
    return plain;
  }
}

/** When `hold` throws, the rest is read and dropped, so that the client gets the answer and not a broken connection. */
function collect(request: IncomingMessage, hold: (bytes: number) => void): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] | null = [];
    request.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      try {
        hold(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        chunks = null;
        reject(error as Error);
      }
    });
    request.on('end', () => chunks && resolve(chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks)));
    request.on('error', () => reject(new InputError('The request broke off.')));
  });
}
