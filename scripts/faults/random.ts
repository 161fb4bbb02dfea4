import { hash } from 'node:crypto';

/** A seeded stream of choices. Each part of a run has its own, so that timing does not change what the others draw. */
export class Random {
  readonly #name: string;
  #drawn = 0;

  constructor(name: string | number) {
    this.#name = String(name);
  }

  fork(name: string): Random {
    return new Random(`${this.#name}/${name}`);
  }

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    return hash('sha256', `${this.#name} ${this.#drawn++}`, 'buffer').readUInt32BE() / 2 ** 32;
  }

  /** A whole number, both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)]!;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const rest = [...items];
    return items.flatMap(() => rest.splice(this.between(0, rest.length - 1), 1));
  }
}
