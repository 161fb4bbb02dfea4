// The one evaluator: a condition becomes nested closures.
import type { Subject } from '../model/event.js';
import { mayBeRounded, type Json } from '../model/json.js';
import type { Condition, Group, Leaf, Quantifier, Test } from './condition.js';
import { Elements, rootOf, someAt, type Scope } from './field.js';
import { holdsLargeNumber } from './values.js';

export type Matcher = (subject: Subject) => boolean;
export type ScopedMatcher = (subject: Subject, scope: Scope) => boolean;

export function compileCondition(condition: Condition): Matcher {
  const matches = compileScoped(condition);
  return (subject) => matches(subject, subject.payload);
}

export function compileScoped(condition: Condition): ScopedMatcher {
  switch (condition.kind) {
    case 'leaf':
      return compileLeaf(condition);
    case 'some':
    case 'every':
      return compileQuantifier(condition);
    default:
      return compileGroup(condition);
  }
}

function compileLeaf({ field: { root, keys }, value, test, negated }: Leaf): ScopedMatcher {
  // Rounding inside an array or object can matter only to a rule that names a large number itself.
  const looksInside = holdsLargeNumber(value);
  const doubtful: Test = looksInside ? holdsLargeNumber : mayBeRounded;
  let inDoubt = false;
  const testUnlessInDoubt = (found: Json): boolean => (inDoubt = doubtful(found)) || test(found);
  return (subject, scope) => {
    const passed = someAt(rootOf(root, subject, scope), keys, testUnlessInDoubt);
    return (passed && inDoubt ? someAt(scope.exact, keys, test) : passed) !== negated;
  };
}

function compileGroup({ kind, rules }: Group): ScopedMatcher {
  const matchers = rules.map(compileScoped);
  if (matchers.length === 1 && kind !== 'none') return matchers[0]!;
  // The first rule with the deciding result settles the group.
  const deciding = kind !== 'all';
  const settled = kind === 'any';
  return (subject, scope) => {
    for (const matches of matchers) if (matches(subject, scope) === deciding) return settled;
    return !settled;
  };
}

function compileQuantifier({ kind, field, group }: Quantifier): ScopedMatcher {
  const matches = compileGroup(group);
  const deciding = kind === 'some';
  return (subject, scope) => {
    const elements = Elements.at(field, subject, scope);
    return elements !== null && seek(elements, matches, subject, deciding) === deciding;
  };
}

/** Moves to the first element for which the matcher gives `result`, and says whether there is one. */
export function seek(elements: Elements, matches: ScopedMatcher, subject: Subject, result: boolean): boolean {
  for (elements.position = 0; elements.position < elements.length; elements.position++) {
    if (matches(subject, elements) === result) return true;
  }
  return false;
}
