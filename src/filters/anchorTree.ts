// Finds the items whose anchors a value meets: a tree of field keys, with tables of values at its nodes.
import { child, type Json, type JsonObject } from '../model/json.js';
import type { Anchor } from './anchors.js';
import { AnchorTable, type Visitor } from './anchorTable.js';
import { WILDCARD } from './field.js';
import { obtain } from './maps.js';
import { isScalar } from './values.js';

/** With more keys than this to look for, it is cheaper to go through the keys that the object has. */
const MANY_KEYS = 48;

export class AnchorTree<T> {
  readonly key: string;
  readonly #children = new Map<string, AnchorTree<T>>();
  readonly #tablesByName = new Map<string, AnchorTable<T>>();
  // The values of the two maps, as lists: those are quicker to go through. Null after a change.
  #branches: AnchorTree<T>[] | null = null;
  #tables: AnchorTable<T>[] | null = null;

  constructor(key = '') {
    this.key = key;
  }

  get isEmpty(): boolean {
    return this.#children.size === 0 && this.#tablesByName.size === 0;
  }

  get branches(): readonly AnchorTree<T>[] {
    return (this.#branches ??= [...this.#children.values()]);
  }

  /** The item under the anchor, made if there is none. */
  obtain(anchor: Anchor, make: () => T, depth = 0): T {
    this.#branches = this.#tables = null;
    const key = anchor.route[depth];
    if (key !== undefined)
      return obtain(this.#children, key, () => new AnchorTree<T>(key)).obtain(anchor, make, depth + 1);
    const table = obtain(this.#tablesByName, AnchorTable.nameOf(anchor), () => new AnchorTable<T>(anchor));
    return table.obtain(anchor.key, make);
  }

  /** Removes an item that is there, and the nodes that led only to it. */
  remove(anchor: Anchor, depth = 0): void {
    this.#branches = this.#tables = null;
    const key = anchor.route[depth];
    if (key !== undefined) {
      const node = this.#children.get(key)!;
      node.remove(anchor, depth + 1);
      if (node.isEmpty) this.#children.delete(key);
      return;
    }
    const name = AnchorTable.nameOf(anchor);
    const table = this.#tablesByName.get(name)!;
    table.remove(anchor.key);
    if (table.isEmpty) this.#tablesByName.delete(name);
  }

  probe(value: Json | undefined, visitor: Visitor<T>): void {
    if (value === undefined) return;
    this.#tables ??= [...this.#tablesByName.values()];
    for (const table of this.#tables) table.probe(value, visitor);
    if (isScalar(value)) return;
    const { branches } = this;
    if (branches.length === 0) return;
    if (Array.isArray(value)) {
      const everyElement = this.#children.get(WILDCARD);
      if (everyElement) for (const element of value) everyElement.probe(element, visitor);
    }
    if (branches.length > MANY_KEYS) {
      for (const key of Object.keys(value)) this.#children.get(key)?.probe((value as JsonObject)[key], visitor);
    } else {
      for (const branch of branches) branch.probe(child(value, branch.key), visitor);
    }
  }
}
