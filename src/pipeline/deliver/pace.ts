import type { Window } from './options.js';

/** Keeps calls within an integration's `rate`, over a rolling window. */
export class Pace {
  #calls: number[] = [];
  #first = 0;

  /** How many more calls may start now. */
  room(rate: Window | null, now: number): number {
    if (!rate) return Infinity;
    while ((this.#calls[this.#first] ?? Infinity) <= now - rate.per) this.#first++;
    if (this.#first * 2 > this.#calls.length) {
      this.#calls = this.#calls.slice(this.#first);
      this.#first = 0;
    }
    return rate.limit - (this.#calls.length - this.#first);
  }

  /** When the oldest call leaves the window. */
  nextRoomAt(rate: Window): number {
    return (this.#calls[this.#first] ?? Infinity) + rate.per;
  }

  count(rate: Window | null, now: number): void {
    if (rate) this.#calls.push(now);
  }
}
