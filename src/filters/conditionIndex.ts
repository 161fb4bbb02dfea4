import type { Subject } from '../model/event.js';
import type { Condition } from './condition.js';
import { compileCondition, type Matcher } from './match.js';

export class ConditionIndex<K> {
  readonly #matchers = new Map<K, Matcher>();

  get size(): number {
    return this.#matchers.size;
  }

  set(key: K, condition: Condition): void {
    this.#matchers.set(key, compileCondition(condition));
  }

  delete(key: K): void {
    this.#matchers.delete(key);
  }

  match(subject: Subject): K[] {
    return [...this.#matchers].filter(([, matches]) => matches(subject)).map(([key]) => key);
  }
}
