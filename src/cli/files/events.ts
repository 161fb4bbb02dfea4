// Reads events from a file of any size: JSON Lines, arrays, or objects one after another.
import { skipSpace, valueEnd } from '../../kinds/sources/splitJson.js';
import { InputError, LimitError } from '../../model/errors.js';
import { LIMITS, megabytes } from '../../model/limits.js';
import { Payload } from '../../model/payload.js';
import { textChunks } from './text.js';

/** Characters. An unfinished event that is longer is looked at again only once it has doubled. */
const SHORT_EVENT = 64 * 1024;
/** Leaves room for the brackets of a batch. */
const LARGEST_EVENT = LIMITS.requestBytes - 2;

class EventSplitter {
  #text = '';
  /** The line on which `#text` starts. */
  #line = 1;
  #unfinished = 0;
  #inArray = false;

  /** The events that `chunk` completes. Null marks the end of the file. */
  take(chunk: string | null): Payload[] {
    const text = (this.#text += chunk ?? '');
    const isWorthScanning = this.#unfinished < SHORT_EVENT || text.length >= 2 * this.#unfinished;
    if (chunk !== null && !isWorthScanning) return [];
    const events: Payload[] = [];
    let start = skipSpace(text, 0);
    try {
      while (start < text.length) {
        const end = this.#endOfPart(text, start);
        if (end === text.length && chunk !== null) {
          checkSize(end - start);
          break;
        }
        const event = this.#read(text.slice(start, end));
        if (event) events.push(event);
        start = skipSpace(text, end);
      }
      if (chunk === null && this.#inArray) throw new InputError('The file ends before the array does.');
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // Newer versions of Node add a line and column of their own, which count from the start of the event.
      const message = error.message.replace(/ \(line \d+ column \d+\)$/, '');
      throw new InputError(`Line ${this.#lineAt(start)}: ${message}`);
    }
    this.#line = this.#lineAt(start);
    this.#text = text.slice(start);
    this.#unfinished = this.#text.length;
    return events;
  }

  #endOfPart(text: string, start: number): number {
    const first = text[start];
    if (first === '{') return valueEnd(text, start);
    // Files that were joined with `cat` each bring their byte order mark.
    if (first === '[' || first === ']' || first === ',' || first === '\uFEFF') return start + 1;
    let end = start;
    while (end < text.length && text[end] !== '\n' && text[end] !== '\r') end++;
    return end;
  }

  /** Null for what stands between events. */
  #read(part: string): Payload | null {
    if (part === (this.#inArray ? ']' : '[')) this.#inArray = !this.#inArray;
    else if (!/^(?:[,#\uFEFF]|\/\/)/.test(part)) {
      if (part.startsWith('```')) throw new InputError('Remove the Markdown fence.');
      if (part[0] !== '{') throw new InputError('Expected an event, which is a JSON object.');
      checkSize(Buffer.byteLength(part));
      return Payload.parse(part);
    }
    return null;
  }

  #lineAt(position: number): number {
    let line = this.#line;
    for (let at = this.#text.indexOf('\n'); at !== -1 && at < position; at = this.#text.indexOf('\n', at + 1)) line++;
    return line;
  }
}

function checkSize(size: number): void {
  if (size <= LARGEST_EVENT) return;
  throw new LimitError(`This event does not end within ${megabytes(LIMITS.requestBytes)}, which is the limit.`);
}

/** Yields events as soon as they have been read, some at a time. Each keeps its text. */
export async function* readEvents(file: string): AsyncGenerator<Payload[]> {
  const splitter = new EventSplitter();
  for await (const chunk of textChunks(file)) yield splitter.take(chunk);
  yield splitter.take(null);
}
