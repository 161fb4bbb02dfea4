import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { createUnzip } from 'node:zlib';
import { InputError, LimitError, OverloadError } from '../../model/errors.js';
import { LIMITS, megabytes } from '../../model/limits.js';
import { HttpError, whenOver } from './http.js';

/** All the bodies that may be in memory at once. */
const TOTAL_BYTES = 4 * LIMITS.requestBytes;

function tooLarge(): LimitError {
  return new LimitError(`A request holds at most ${megabytes(LIMITS.requestBytes)}.`);
}

function brokeOff(): InputError {
  return new InputError('The request broke off.');
}

function overloaded(): OverloadError {
  return new OverloadError('Too many large requests are under way.');
}

interface Upload {
  request: IncomingMessage;
  /** The bytes that count against the total. */
  held: number;
  hasKey?: boolean;
  reading: { chunks: Buffer[]; size: number; resolve: (body: Buffer) => void; reject: (error: Error) => void } | null;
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
    const upload: Upload = { request, held: 0, reading: null };
    if (request.socket.destroyed) throw brokeOff();
    whenOver(request, response, () => this.#refuse(upload, brokeOff));

    const body = await this.#collect(upload, request, brokeOff);
    if (encoding === 'identity') return body;
    const unzip = createUnzip({ chunkSize: 64 * 1024 }).end(body);
    const invalid = (): Error => new InputError(`The body is not valid ${encoding}.`);
    return this.#collect(upload, unzip, invalid).finally(() => unzip.destroy());
  }

  /**
   * After a refusal the rest is read and dropped, so that the client gets the answer and not a broken connection.
   * The listeners live as long as the request, so they reach the body only through `upload.reading`.
   */
  #collect(upload: Upload, stream: Readable, whenBroken: () => Error): Promise<Buffer> {
    stream.on('data', (chunk: Buffer) => {
      const { reading } = upload;
      if (!reading) return;
      if ((reading.size += chunk.length) > LIMITS.requestBytes) this.#refuse(upload, tooLarge);
      else if (this.#hold(upload, chunk.length)) reading.chunks.push(chunk);
      else this.#refuse(upload, overloaded);
    });
    stream.on('end', () => {
      const reading = this.#stopReading(upload);
      const [only, more] = reading?.chunks ?? [];
      reading?.resolve(only && !more ? only : Buffer.concat(reading.chunks));
    });
    stream.on('error', () => upload.reading && this.#refuse(upload, whenBroken));
    this.#reading.add(upload);
    return new Promise((resolve, reject) => (upload.reading = { chunks: [], size: 0, resolve, reject }));
  }

  #stopReading(upload: Upload): Upload['reading'] {
    const { reading } = upload;
    if (reading) this.#reading.delete(upload);
    upload.reading = null;
    return reading;
  }

  /** Frees its share of the total, and fails the read if that is still under way. */
  #refuse(upload: Upload, reason: () => Error): void {
    this.#stopReading(upload)?.reject(reason());
    this.#held -= upload.held;
    upload.held = 0;
  }

  #hold(upload: Upload, bytes: number): boolean {
    while (this.#held + bytes > TOTAL_BYTES) {
      const other = this.#displacedBy(upload, bytes);
      if (!other) return false;
      this.#refuse(other, overloaded);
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
}
