import { RE2JS } from 're2js';
import { PATTERN_LIMITS } from '../../filters/patternLimits.js';
import { overLimit } from '../budget.js';
import { meter } from './meter.js';

/** How many instructions, each run on one character, cost about as much as an operation. */
const INSTRUCTIONS_AN_OPERATION = 32;

const programs = new WeakMap<RegExp, RE2JS>();

/** The RE2 form of a literal in an expression. Throws for what RE2 does not have, such as a backreference. */
export function programOf(literal: RegExp): RE2JS {
  const known = programs.get(literal);
  if (known) return known;
  const { regexLength, regexInstructions } = PATTERN_LIMITS;
  if (literal.source.length > regexLength) throw overLimit('The regular expression has', regexLength, 'characters');
  const flags = (literal.ignoreCase ? RE2JS.CASE_INSENSITIVE : 0) | (literal.multiline ? RE2JS.MULTILINE : 0);
  const program = RE2JS.compile(RE2JS.translateRegExp(literal.source), flags);
  if (program.programSize() > regexInstructions) {
    throw overLimit('The regular expression has', regexInstructions, 'instructions');
  }
  programs.set(literal, program);
  return program;
}

/** The part of `RegExp` that JSONata uses, in linear time. */
export class LinearRegex {
  lastIndex = 0;
  readonly #program: RE2JS;

  constructor(literal: RegExp) {
    this.#program = programOf(literal);
  }

  exec(text: string): ((string | undefined)[] & { index: number }) | null {
    meter().checkTime();
    // A search cannot be interrupted, so the whole text is paid for before the first match.
    const instructions = this.lastIndex === 0 ? text.length * this.#program.programSize() : 0;
    meter().spend(8 + instructions / INSTRUCTIONS_AN_OPERATION);
    const matcher = this.#program.matcher(text);
    if (!matcher.find(this.lastIndex)) return null;
    this.lastIndex = matcher.end();
    const groups = Array.from({ length: matcher.groupCount() + 1 }, (_, group) => matcher.group(group) ?? undefined);
    return Object.assign(groups, { index: matcher.start() });
  }
}
