import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { createUnzip } from 'node:zlib';
import { InputError, LimitError, OverloadError } from '../model/errors.js';
import { LIMITS, megabytes } from '../model/limits.js';
import { HttpError } from './http.js';

/** All the bodies that may be in memory at once. */
const TOTAL_BYTES = 4 * LIMITS.requestBytes;

function tooLarge(): LimitError {
  return new LimitError(`A request holds at most ${megabytes(LIMITS.requestBytes)}.`);
}

function overloaded(): OverloadError {
  return new OverloadError('Too many large requests are under way.');
}

interface Upload {
  request: IncomingMessage;
  /** The bytes that count against the total. */
  held: number;
  hasKey?: boolean;
  /** Set while it is being read. */
  refuse: ((error: Error) => void) | null;
}

/** Reads request bodies within the limit for one, and within a limit for all of them together. */
export class Bodies {
  readonly #hasKey: (request: IncomingMessage) => boolean;
  readonly #reading = new Set<Upload>();
  #held = 0;

  constructor(hasKey: (request: IncomingMessage) => boolean = () => false) {
    this.#hasKey = hasKey;
  }

  /** The body, decompressed. It counts against the total until the response has been sent. */
  async read(request: IncomingMessage, response: ServerResponse): Promise<Buffer> {
    const { 'content-length': declared, 'content-encoding': encoding = 'identity' } = request.headers;
    if (Number(declared) > LIMITS.requestBytes) throw tooLarge();
    if (encoding !== 'identity' && !/^(x-)?gzip$|^deflate$/i.test(encoding))
      throw new HttpError(415, 'Send the body as it is, or with gzip.');
    const upload: Upload = { request, held: 0, refuse: null };
    const finish = (): void => {
      upload.refuse?.(new InputError('The request broke off.'));
      this.#release(upload);
    };
    if (request.socket.destroyed) throw new InputError('The request broke off.');
    // A response that is queued behind another on its connection is never closed, so the socket is watched for it.
    (response.socket ? response : request.socket).once('close', finish);
    if (!response.socket) response.once('close', () => (request.socket.off('close', finish), finish()));

    const body = await this.#collect(upload, request, 'The request broke off.');
    if (encoding === 'identity') return body;
    const unzip = createUnzip({ chunkSize: 64 * 1024 }).end(body);
    return this.#collect(upload, unzip, `The body is not valid ${encoding}.`).finally(() => unzip.destroy());
  }

  /** After a refusal the rest is read and dropped, so that the client gets the answer and not a broken connection. */
  #collect(upload: Upload, stream: Readable, whenBroken: string): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      let chunks: Buffer[] | null = [];
      let size = 0;
      const stop = (): void => {
        chunks = upload.refuse = null;
        this.#reading.delete(upload);
      };
      const refuse = (error: Error): void => {
        if (!chunks) return;
        stop();
        this.#release(upload);
        reject(error);
      };
      upload.refuse = refuse;
      this.#reading.add(upload);
      stream.on('data', (chunk: Buffer) => {
        if (!chunks) return;
        if ((size += chunk.length) > LIMITS.requestBytes) refuse(tooLarge());
        else if (this.#hold(upload, chunk.length)) chunks.push(chunk);
        else refuse(overloaded());
      });
      stream.on('end', () => {
        if (chunks) resolve(chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks));
        stop();
      });
      stream.on('error', () => refuse(new InputError(whenBroken)));
    });
  }

  #hold(upload: Upload, bytes: number): boolean {
    while (this.#held + bytes > TOTAL_BYTES) {
      const other = this.#displacedBy(upload, bytes);
      if (!other?.refuse) return false;
      other.refuse(overloaded());
    }
    upload.held += bytes;
    this.#held += bytes;
    return true;
  }

  /**
   * A signature can be checked only when the whole body is here, so anyone can start an upload and never end it. When
   * room runs out, the largest of those with no key gives way to one with a key, or to a smaller one.
   */
  #displacedBy(upload: Upload, bytes: number): Upload | undefined {
    const hasKey = (one: Upload): boolean => (one.hasKey ??= this.#hasKey(one.request));
    let largest: Upload | undefined;
    let size = hasKey(upload) ? 0 : upload.held + bytes;
    for (const other of this.#reading) {
      if (other.held > size && !hasKey(other)) [largest, size] = [other, other.held];
    }
    return largest;
  }

  #release(upload: Upload): void {
    this.#held -= upload.held;
    upload.held = 0;
  }
}
