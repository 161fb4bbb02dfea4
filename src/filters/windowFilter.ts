import { tally } from './maps.js';

const BASE = 0x01000193;
/** Keeps a hash within the integers that V8 stores without allocating. */
const SMALL = 0x3fffffff;

/** Rabin-Karp: finds where a text may hold any of many needles of one length, in one pass. */
export class WindowFilter {
  readonly #hashes = new Map<number, number>();
  readonly #length: number;
  /** What a character has been multiplied by when it leaves the window. */
  readonly #leaving: number = 1;

  constructor(length: number) {
    this.#length = length;
    for (let power = 0; power < length; power++) this.#leaving = Math.imul(this.#leaving, BASE);
  }

  count(needle: string, change: 1 | -1): void {
    let hash = 0;
    for (let at = 0; at < needle.length; at++) hash = (Math.imul(hash, BASE) + needle.charCodeAt(at)) & SMALL;
    tally(this.#hashes, hash, change);
  }

  /** Reports every window that is a needle, and now and then one that is not. */
  scan(text: string, report: (window: string) => void): void {
    const length = this.#length;
    for (let at = 0, hash = 0; at < text.length; at++) {
      const left = at < length ? 0 : Math.imul(text.charCodeAt(at - length), this.#leaving);
      hash = (Math.imul(hash, BASE) + text.charCodeAt(at) - left) & SMALL;
      if (at + 1 >= length && this.#hashes.has(hash)) report(text.slice(at + 1 - length, at + 1));
    }
  }
}
