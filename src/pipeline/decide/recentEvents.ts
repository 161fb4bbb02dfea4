import type { StoredEvent } from '../../model/event.js';
import { BATCH_SIZE } from '../../store/tables/events.js';

const MOST_SIZE = 4 * BATCH_SIZE;
const MOST_EVENTS = 20_000;

/** The newest events that were committed here, still parsed, with no gap in their ids. Older ones are read from the store. */
export class RecentEvents {
  #events: StoredEvent[] = [];
  #size = 0;

  add(events: readonly StoredEvent[]): void {
    const [first] = events;
    if (!first) return;
    if (this.#events.at(-1)?.id !== first.id - 1) this.#forgetBefore(Infinity);
    for (const event of events) {
      this.#events.push(event);
      this.#size += event.size;
    }
    let excess = this.#size - MOST_SIZE;
    const kept = this.#events.find(({ size }) => (excess -= size) + size <= 0);
    this.#forgetBefore(Math.max(kept?.id ?? Infinity, first.id + events.length - MOST_EVENTS));
  }

  /** All with ids in this range, or null unless it has every one. */
  between(above: number, through: number): StoredEvent[] | null {
    const first = this.#events[0]?.id ?? Infinity;
    if (first > above + 1 || first + this.#events.length <= through) return null;
    return this.#events.slice(above + 1 - first, through + 1 - first);
  }

  /** Keeps what follows the lowest of these ids that it has. */
  keepFrom(ids: readonly number[]): void {
    const first = this.#events[0]?.id ?? Infinity;
    this.#forgetBefore(Math.min(...ids.filter((id) => id >= first)));
  }

  #forgetBefore(id: number): void {
    const count = id - (this.#events[0]?.id ?? id);
    if (count > 0) for (const event of this.#events.splice(0, count)) this.#size -= event.size;
  }
}
