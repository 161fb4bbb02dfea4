// Finds the items whose anchors an event meets, with a table of values for each field. A few tables each follow their
// own route, which touches the least memory. Many are sorted into a tree by the keys of their routes.
import { obtain } from '../../lib/maps.js';
import { child, type Json, type JsonObject } from '../../model/json/json.js';
import { childrenOf, someAt, WILDCARD } from '../language/field.js';
import { isScalar } from '../match/values.js';
import type { Anchor } from './anchors.js';
import { AnchorTable, type Visitor } from './anchorTable.js';

const MANY_TABLES = 6;
/** With more keys than this to look for, it is cheaper to go through the keys that the object has. */
const MANY_KEYS = 48;

export class AnchorTree<T> {
  /** The values of `#tablesByName`, as a list: that is quicker to go through. Null after a change. */
  #tables: AnchorTable<T>[] | null = null;
  /** Null until there are many tables. From then on, only those whose routes end here stay. */
  #children: Map<string, AnchorTree<T>> | null = null;
  /** How many keys of a route lead here. */
  readonly #depth: number;
  readonly #tablesByName = new Map<string, AnchorTable<T>>();

  constructor(depth = 0) {
    this.#depth = depth;
  }

  get isEmpty(): boolean {
    return !this.#children?.size && this.#tablesByName.size === 0;
  }

  /** The item under the anchor, made if there is none. */
  obtain(anchor: Anchor, make: () => T): T {
    const node = this.#nodeFor(anchor.route);
    const name = AnchorTable.nameOf(anchor);
    return (node.#tablesByName.get(name) ?? node.#add(name, new AnchorTable(anchor))).obtain(anchor, make);
  }

  /** Removes an item that is there, and the nodes that led only to it. */
  remove(anchor: Anchor): void {
    const key = anchor.route[this.#depth];
    if (this.#children && key !== undefined) {
      const node = this.#children.get(key)!;
      node.remove(anchor);
      if (node.isEmpty) this.#children.delete(key);
      return;
    }
    const name = AnchorTable.nameOf(anchor);
    const table = this.#tablesByName.get(name)!;
    table.remove(anchor);
    if (!table.isEmpty) return;
    this.#tablesByName.delete(name);
    this.#tables = null;
  }

  probeEvent(visitor: Visitor<T>): void {
    if (this.#children) for (const [root, node] of this.#children) node.#probe(visitor.read(root), visitor);
    else for (const table of this.#list()) follow(table, visitor.read(table.route[0]!), 1, visitor);
  }

  #probe(value: Json | undefined, visitor: Visitor<T>): void {
    if (value === undefined) return;
    for (const table of this.#list()) follow(table, value, this.#depth, visitor);
    const children = this.#children;
    if (!children || isScalar(value)) return;
    const everyChild = children.get(WILDCARD);
    if (everyChild) for (const item of childrenOf(value)) everyChild.#probe(item, visitor);
    if (children.size <= MANY_KEYS) {
      for (const [key, node] of children) node.#probe(child(value, key), visitor);
      return;
    }
    for (const key of Object.keys(value)) {
      const node = children.get(key);
      if (node) node.#probe((value as JsonObject)[key], visitor);
    }
  }

  #list(): AnchorTable<T>[] {
    return (this.#tables ??= [...this.#tablesByName.values()]);
  }

  #nodeFor(route: readonly string[]): AnchorTree<T> {
    const key = route[this.#depth];
    if (!this.#children || key === undefined) return this;
    return obtain(this.#children, key, () => new AnchorTree<T>(this.#depth + 1)).#nodeFor(route);
  }

  #add(name: string, table: AnchorTable<T>): AnchorTable<T> {
    this.#tablesByName.set(name, table);
    this.#tables = null;
    if (!this.#children && this.#tablesByName.size > MANY_TABLES) this.#split();
    return table;
  }

  #split(): void {
    const tables = [...this.#tablesByName];
    this.#tablesByName.clear();
    this.#children = new Map();
    for (const [name, table] of tables) this.#nodeFor(table.route).#add(name, table);
  }
}

/** `value` is what the first `depth` keys of the table's route lead to. */
function follow<T>(table: AnchorTable<T>, value: Json, depth: number, visitor: Visitor<T>): void {
  const probe = (found: Json): boolean => {
    table.probe(found, visitor);
    return false;
  };
  someAt(value, table.route, probe, depth);
}
