import { createReadStream } from 'node:fs';
import { InputError, LimitError, messageOf } from '../../model/errors.js';
import { LIMITS, megabytes } from '../../model/limits.js';

export const STANDARD_INPUT = '-';

const CHUNK_BYTES = 1024 * 1024;
const CAUSES: Record<string, string> = {
  ENOENT: 'There is no such file.',
  EISDIR: 'This is a folder. Name a file.',
  EACCES: 'You may not read this file.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'This is not UTF-8 text. Save the file as UTF-8.',
};

export function nameOf(file: string): string {
  return file === STANDARD_INPUT ? 'standard input' : file;
}

/** Windows PowerShell writes UTF-16, with a byte order mark. */
function encodingOf([first, second]: Buffer): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

/** A file's text, or that of standard input, as it arrives. */
export async function* textChunks(file: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    const stream = file === STANDARD_INPUT ? process.stdin : createReadStream(file, { highWaterMark: CHUNK_BYTES });
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(encodingOf(chunk), { fatal: true });
      yield decoder.decode(chunk, { stream: true });
    }
    decoder?.decode();
  } catch (error) {
    throw new InputError(CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error));
  }
}

export async function readText(file: string): Promise<string> {
  let text = '';
  for await (const chunk of textChunks(file)) {
    text += chunk;
    if (text.length > LIMITS.requestBytes)
      throw new LimitError(`It is larger than ${megabytes(LIMITS.requestBytes)}, which is the limit.`);
  }
  return text;
}
