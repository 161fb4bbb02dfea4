// Many conditions against one event, at a cost that follows the ones that can match.
//
// Conditions lie in buckets, and an event is evaluated against the buckets it reaches. A bucket that gets crowded
// files its conditions in buckets below it, each under one more of its anchors. So a poor choice of anchor costs a
// look-up, not a scan, and the order in which conditions arrive hardly matters.
import type { Subject } from '../model/event.js';
import { AnchorCosts } from './anchorCosts.js';
import { needsOf, sizeOf, type Anchor, type Need } from './anchors.js';
import type { Visitor } from './anchorTable.js';
import { AnchorTree } from './anchorTree.js';
import type { Condition, Field } from './condition.js';
import { rootOf } from './field.js';
import { compileScoped, type ScopedMatcher } from './match.js';

/** A look-up costs less than evaluating a second condition. */
const CROWDED = 1;
const DEEPEST = 8;
/** Each copy of a condition lists its checks, so a condition with more is checked as a whole. */
const MOST_CHECKS = 32;
/** A set within a set files a condition once for each pair. This bounds its copies, against its own size. */
const COPIES_PER_ANCHOR = 8;
const COPIES_FOR_ANY = 64;

/** One of the rules that must all hold. */
interface Check {
  rule: Condition;
  matches: ScopedMatcher;
}

interface Entry<K> {
  key: K;
  order: number;
  needs: Need[];
  maxCopies: number;
  slots: Set<Slot<K>>;
  /** The last event that it was evaluated on. */
  evaluated: number;
}

/** One place where an entry is filed. */
interface Slot<K> {
  entry: Entry<K>;
  bucket: Bucket<K>;
  /** The needs that the way to this bucket has not used. */
  rest: readonly Need[];
  /** The rules that the way to this bucket has not proved. */
  checks: readonly Check[];
  /** At most how many copies of the entry the choices on that way made. */
  copies: number;
  /** In the bucket's list. */
  position: number;
}

interface Bucket<K> {
  slots: Slot<K>[];
  below: AnchorTree<Bucket<K>> | null;
  above: { bucket: Bucket<K>; anchor: Anchor } | null;
  depth: number;
  /** The last pass that reached it. */
  reached: number;
}

function newBucket<K>(above: Bucket<K>['above']): Bucket<K> {
  return { slots: [], below: null, above, depth: above ? above.bucket.depth + 1 : 0, reached: 0 };
}

/** One event's way through the buckets. */
class Walk<K> implements Visitor<Bucket<K>> {
  readonly found: Entry<K>[] = [];
  #metRounded = false;
  readonly #subject: Subject;
  readonly #stamp: number;
  #exact = false;

  /** Uses `stamp` and the number after it. */
  constructor(subject: Subject, stamp: number) {
    this.#subject = subject;
    this.#stamp = stamp;
  }

  run(top: Bucket<K>): void {
    this.visit(top);
    if (!this.#metRounded) return;
    this.#exact = true;
    this.visit(top);
  }

  hasExactNumbers(): boolean {
    this.#metRounded = true;
    return this.#exact;
  }

  visit(bucket: Bucket<K>): void {
    const subject = this.#subject;
    const pass = this.#exact ? this.#stamp + 1 : this.#stamp;
    if (bucket.reached === pass) return;
    bucket.reached = pass;
    for (const { entry, checks } of bucket.slots) {
      if (entry.evaluated === this.#stamp) continue;
      entry.evaluated = this.#stamp;
      if (checks.every(({ matches }) => matches(subject, subject.payload))) this.found.push(entry);
    }
    if (!bucket.below) return;
    for (const tree of bucket.below.branches) {
      const root = tree.key as Field['root'];
      const useExact = this.#exact && root === 'scope';
      tree.probe(useExact ? subject.payload.exact : rootOf(root, subject, subject.payload), this);
    }
  }
}

export class ConditionIndex<K> {
  readonly #entries = new Map<K, Entry<K>>();
  readonly #top = newBucket<K>(null);
  readonly #costs = new AnchorCosts();
  #clock = 0;

  get size(): number {
    return this.#entries.size;
  }

  set(key: K, condition: Condition): void {
    this.delete(key);
    const needs = needsOf(condition);
    const entry: Entry<K> = {
      key,
      order: ++this.#clock,
      needs,
      maxCopies: Math.max(COPIES_FOR_ANY, COPIES_PER_ANCHOR * sizeOf(needs)),
      slots: new Set(),
      evaluated: 0,
    };
    this.#entries.set(key, entry);
    this.#costs.count(needs, 1);
    const checks = checksOf(condition);
    this.#place({ entry, checks, bucket: this.#top, rest: this.#costs.shortlist(needs), copies: 1, position: 0 });
  }

  delete(key: K): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    this.#costs.count(entry.needs, -1);
    for (const slot of entry.slots) {
      const { slots } = slot.bucket;
      const last = slots.pop()!;
      if (last !== slot) slots[(last.position = slot.position)] = last;
      this.#prune(slot.bucket);
    }
  }

  /** The keys of the conditions that hold, in the order in which they were set. */
  match(subject: Subject): K[] {
    if (this.#entries.size === 0) return [];
    const walk = new Walk<K>(subject, (this.#clock += 2));
    walk.run(this.#top);
    if (walk.found.length > 1) walk.found.sort((a, b) => a.order - b.order);
    return walk.found.map((entry) => entry.key);
  }

  #place(slot: Slot<K>): void {
    const { entry, bucket, rest, copies } = slot;
    if (!bucket.below && bucket.slots.length >= CROWDED && bucket.depth < DEEPEST) this.#split(bucket);
    const need = bucket.below && this.#costs.cheapest(rest.filter(({ size }) => copies * size <= entry.maxCopies));
    if (need) {
      const checks = slot.checks.filter(({ rule }) => rule !== need.proves);
      return this.#fileBelow({ ...slot, checks, rest: without(rest, need), copies: copies * need.size }, need);
    }
    slot.position = bucket.slots.push(slot) - 1;
    entry.slots.add(slot);
  }

  #fileBelow(slot: Slot<K>, need: Need): void {
    const { bucket, rest } = slot;
    if (need.kind !== 'choice') {
      return this.#place({ ...slot, bucket: bucket.below!.obtain(need, () => newBucket({ bucket, anchor: need })) });
    }
    for (const branch of need.branches) {
      const next = this.#costs.cheapest(branch)!;
      this.#fileBelow(
        branch.length > 1 ? { ...slot, rest: this.#costs.shortlist([...without(branch, next), ...rest]) } : slot,
        next,
      );
    }
  }

  #split(bucket: Bucket<K>): void {
    const { slots } = bucket;
    bucket.slots = [];
    bucket.below = new AnchorTree();
    for (const slot of slots) {
      slot.entry.slots.delete(slot);
      this.#place(slot);
    }
  }

  #prune(bucket: Bucket<K>): void {
    if (bucket.slots.length > 0 || bucket.below?.isEmpty === false) return;
    bucket.below = null;
    if (!bucket.above) return;
    bucket.above.bucket.below!.remove(bucket.above.anchor);
    this.#prune(bucket.above.bucket);
  }
}

function checksOf(condition: Condition): Check[] {
  const conjuncts = (rule: Condition): Condition[] => (rule.kind === 'all' ? rule.rules.flatMap(conjuncts) : [rule]);
  const rules = conjuncts(condition);
  return (rules.length > MOST_CHECKS ? [condition] : rules).map((rule) => ({ rule, matches: compileScoped(rule) }));
}

function without(needs: readonly Need[], used: Need): Need[] {
  return needs.filter((need) => need !== used);
}
