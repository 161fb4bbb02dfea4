// Many conditions against one event, at a cost that follows the ones that can match.
//
// Conditions lie in buckets, and an event is evaluated against the buckets it reaches. A bucket that gets crowded
// files its conditions in buckets below it, each under one more of its anchors. So a poor choice of anchor costs a
// look-up, not a scan, and the order in which conditions arrive hardly matters.
import { obtain } from '../../lib/maps.js';
import type { RuleInput } from '../../model/event.js';
import type { Json } from '../../model/json/json.js';
import type { Condition, Field } from '../language/condition.js';
import { rootOf } from '../language/field.js';
import { compileScoped, joinMatchers, type ScopedMatcher } from '../match/match.js';
import { AnchorCosts } from './anchorCosts.js';
import { needsOf, sizeOf, type Anchor, type Need } from './anchors.js';
import type { Visitor } from './anchorTable.js';
import { AnchorTree } from './anchorTree.js';

const DEEPEST = 8;
/** Each copy of a condition lists its checks, so a condition with more is checked as a whole. */
const MOST_CHECKS = 32;
/** A set within a set files a condition once for each pair. This bounds its copies, against its own size. */
const COPIES_PER_ANCHOR = 8;
const COPIES_FOR_ANY = 64;

/** Stands for an empty list of checks. */
const PROVEN: ScopedMatcher = () => true;

interface Entry<K> {
  key: K;
  order: number;
  needs: Need[];
  maxCopies: number;
  slots: Set<Slot<K>>;
  compiled: Map<Condition, ScopedMatcher> | null;
  /** The last event that it was evaluated on. */
  evaluated: number;
}

/** An entry on its way down the buckets. */
interface Placing<K> {
  entry: Entry<K>;
  bucket: Bucket<K>;
  /** The needs that the way to this bucket has not used. */
  rest: readonly Need[];
  /** The rules, all of which must hold, that the way to this bucket has not proved. */
  checks: readonly Condition[];
  /** At most how many copies of the entry the choices on that way made. */
  copies: number;
}

/** One place where an entry is filed. A bucket's slots are linked, since an array is two more reads of memory. */
interface Slot<K> extends Placing<K> {
  /** The entry's, repeated here so that a proven match need not read the entry. */
  key: K;
  order: number;
  /** The checks, compiled when an event first gets here. */
  matches: ScopedMatcher | null;
  next: Slot<K> | null;
  previous: Slot<K> | null;
}

interface Bucket<K> {
  first: Slot<K> | null;
  /** Whether conditions are filed below it, where they have an anchor left. */
  isSplit: boolean;
  below: AnchorTree<Bucket<K>> | null;
  above: { bucket: Bucket<K>; anchor: Anchor } | null;
  depth: number;
  /** The last pass that reached it. */
  reached: number;
}

function newBucket<K>(above: Bucket<K>['above']): Bucket<K> {
  return { first: null, isSplit: false, below: null, above, depth: above ? above.bucket.depth + 1 : 0, reached: 0 };
}

/** One event's way through the buckets. */
class Walk<K> implements Visitor<Bucket<K>> {
  readonly found: Slot<K>[] = [];
  #metRounded = false;
  readonly #ruleInput: RuleInput;
  readonly #stamp: number;
  #exact = false;

  /** Uses `stamp` and the number after it. */
  constructor(ruleInput: RuleInput, stamp: number) {
    this.#ruleInput = ruleInput;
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
    const pass = this.#exact ? this.#stamp + 1 : this.#stamp;
    if (bucket.reached === pass) return;
    bucket.reached = pass;
    for (let slot = bucket.first; slot; slot = slot.next) {
      if (slot.matches === PROVEN || this.#passes(slot)) this.found.push(slot);
    }
    bucket.below?.probeEvent(this);
  }

  #passes(slot: Slot<K>): boolean {
    if (slot.entry.evaluated === this.#stamp) return false;
    slot.entry.evaluated = this.#stamp;
    return (slot.matches ??= compileChecks(slot))(this.#ruleInput, this.#ruleInput.payload);
  }

  read(root: string): Json {
    const ruleInput = this.#ruleInput;
    return this.#exact && root === 'scope'
      ? ruleInput.payload.exact
      : rootOf(root as Field['root'], ruleInput, ruleInput.payload);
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
      evaluated: 0,
      needs,
      maxCopies: Math.max(COPIES_FOR_ANY, COPIES_PER_ANCHOR * sizeOf(needs)),
      slots: new Set(),
      compiled: null,
    };
    this.#entries.set(key, entry);
    this.#costs.count(needs, 1);
    const checks = checksOf(condition);
    this.#place({ entry, checks, bucket: this.#top, rest: this.#costs.shortlist(needs), copies: 1 });
  }

  delete(key: K): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    this.#costs.count(entry.needs, -1);
    for (const slot of entry.slots) {
      const { bucket, previous, next } = slot;
      if (previous) previous.next = next;
      else bucket.first = next;
      if (next) next.previous = previous;
      this.#prune(bucket);
    }
  }

  /** The keys of the conditions that hold, in the order in which they were set. */
  match(ruleInput: RuleInput): K[] {
    if (this.#entries.size === 0) return [];
    const walk = new Walk<K>(ruleInput, (this.#clock += 2));
    walk.run(this.#top);
    const { found } = walk;
    if (found.length > 1) found.sort((a, b) => a.order - b.order);
    const keys: K[] = [];
    let last = 0;
    for (const { key, order } of found) {
      if (order !== last) keys.push(key);
      last = order;
    }
    return keys;
  }

  #place({ entry, bucket, rest, checks, copies }: Placing<K>): void {
    // A look-up costs less than evaluating a second condition.
    if (!bucket.isSplit && bucket.first && bucket.depth < DEEPEST) this.#split(bucket);
    const need = bucket.isSplit && this.#costs.cheapest(rest.filter(({ size }) => copies * size <= entry.maxCopies));
    if (need) {
      return this.#fileBelow({ entry, bucket, rest: without(rest, need), checks, copies: copies * need.size }, need);
    }
    const next = bucket.first;
    const { key, order } = entry;
    const matches = checks.length === 0 ? PROVEN : null;
    const slot = { matches, next, key, order, entry, previous: null, bucket, checks, rest, copies };
    if (next) next.previous = slot;
    bucket.first = slot;
    entry.slots.add(slot);
  }

  #fileBelow(slot: Placing<K>, need: Need): void {
    const { entry, bucket, rest, copies } = slot;
    if (need.kind !== 'choice') {
      const below = (bucket.below ??= new AnchorTree()).obtain(need, () => newBucket({ bucket, anchor: need }));
      const checks = slot.checks.filter((rule) => !need.proves.includes(rule));
      return this.#place({ entry, bucket: below, rest, checks, copies });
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
    const { first } = bucket;
    bucket.first = null;
    bucket.isSplit = true;
    for (let slot = first; slot; slot = slot.next) {
      slot.entry.slots.delete(slot);
      this.#place(slot);
    }
  }

  #prune(bucket: Bucket<K>): void {
    if (bucket.below?.isEmpty) bucket.below = null;
    if (bucket.first || bucket.below) return;
    bucket.isSplit = false;
    if (!bucket.above) return;
    bucket.above.bucket.below!.remove(bucket.above.anchor);
    this.#prune(bucket.above.bucket);
  }
}

function checksOf(condition: Condition): Condition[] {
  const conjuncts = (rule: Condition): Condition[] => (rule.kind === 'all' ? rule.rules.flatMap(conjuncts) : [rule]);
  const rules = conjuncts(condition);
  return rules.length > MOST_CHECKS ? [condition] : rules;
}

/** A rule may be large and have thousands of slots, so it is compiled once. */
function compileChecks<K>({ entry, checks }: Slot<K>): ScopedMatcher {
  const compiled = (entry.compiled ??= new Map<Condition, ScopedMatcher>());
  return joinMatchers(
    'all',
    checks.map((rule) => obtain(compiled, rule, () => compileScoped(rule))),
  );
}

function without(needs: readonly Need[], used: Need): Need[] {
  return needs.filter((need) => need !== used);
}
