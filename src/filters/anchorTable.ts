import { mayBeRounded, type Json } from '../model/json.js';
import { keyOf, type Anchor, type Key } from './anchors.js';
import { obtain } from './maps.js';
import { WindowFilter } from './windowFilter.js';
import { foldCase, globText, isScalar } from './values.js';

export interface Visitor<T> {
  visit(item: T): void;
  /** Asked when the text of a large number is needed: whether the value being probed has it as sent. */
  hasExactNumbers(): boolean;
}

/** A native search for each of this many is quicker than one pass for them all. */
const FEW_NEEDLES = 4;

/** The anchors of one kind on one field. For parts of a text, those of one length. */
export class AnchorTable<T> {
  readonly #items = new Map<Key, T>();
  readonly #kind: Anchor['kind'];
  readonly #folded: boolean;
  readonly #loose: boolean;
  readonly #length: number;
  /** For `except`, which has one key a table. */
  readonly #excepted: Set<Json> | null;
  /** For `infix`. */
  readonly #windows: WindowFilter | null;

  constructor({ kind, reading, key }: Anchor) {
    this.#kind = kind;
    this.#folded = reading.folded;
    this.#loose = reading.loose;
    this.#length = String(key).length;
    this.#excepted = kind === 'except' ? new Set(JSON.parse(key as string) as string[]) : null;
    this.#windows = kind === 'infix' ? new WindowFilter(this.#length) : null;
  }

  static nameOf({ kind, reading, key }: Anchor): string {
    if (kind === 'except') return `${kind} ${key}`;
    const isPart = kind === 'prefix' || kind === 'suffix' || kind === 'infix';
    return `${kind} ${reading.folded} ${reading.loose} ${isPart ? String(key).length : ''}`;
  }

  get isEmpty(): boolean {
    return this.#items.size === 0;
  }

  obtain(key: Key, make: () => T): T {
    if (!this.#items.has(key)) this.#windows?.count(key as string, 1);
    return obtain(this.#items, key, make);
  }

  remove(key: Key): void {
    this.#items.delete(key);
    this.#windows?.count(key as string, -1);
  }

  probe(value: Json, visitor: Visitor<T>): void {
    switch (this.#kind) {
      case 'present':
        return this.#lookUp(null, visitor);
      case 'equals':
        if (isScalar(value)) this.#lookUp(keyOf(value), visitor);
        return;
      case 'except':
        if (!this.#excepted!.has(value)) for (const item of this.#items.values()) visitor.visit(item);
        return;
      default: {
        if (typeof value === 'string') return this.#probeText(value, visitor);
        if (!this.#loose || (mayBeRounded(value) && !visitor.hasExactNumbers())) return;
        const text = globText(value);
        if (text !== null) this.#probeText(text, visitor);
      }
    }
  }

  #probeText(text: string, visitor: Visitor<T>): void {
    const length = this.#length;
    if (this.#kind === 'whole') return this.#lookUp(this.#fold(text), visitor);
    if (text.length < length) return;
    // One unit more than the key is folded, in case the cut falls inside a surrogate pair.
    if (this.#kind === 'prefix') return this.#lookUp(this.#fold(text.slice(0, length + 1)).slice(0, length), visitor);
    if (this.#kind === 'suffix') return this.#lookUp(this.#fold(text.slice(-length - 1)).slice(-length), visitor);
    const whole = this.#fold(text);
    if (this.#items.size <= FEW_NEEDLES) {
      for (const [key, item] of this.#items) if (whole.includes(key as string)) visitor.visit(item);
    } else this.#windows!.scan(whole, (window) => this.#lookUp(window, visitor));
  }

  #fold(text: string): string {
    return this.#folded ? foldCase(text) : text;
  }

  #lookUp(key: Key, visitor: Visitor<T>): void {
    const item = this.#items.get(key);
    if (item !== undefined) visitor.visit(item);
  }
}
