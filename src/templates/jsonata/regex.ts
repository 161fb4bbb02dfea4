import { RE2JS } from 're2js';
import { oncePer } from '../../lib/maps.js';
import { compileProgram, searchCost } from '../regexProgram.js';
import { meter } from './meter.js';

/** The RE2 form of a literal in an expression. Throws for what RE2 does not have, such as a backreference. */
export const programOf = oncePer((literal: RegExp): RE2JS => {
  const flags = (literal.ignoreCase ? RE2JS.CASE_INSENSITIVE : 0) | (literal.multiline ? RE2JS.MULTILINE : 0);
  return compileProgram(literal.source, flags, (source) => RE2JS.translateRegExp(source));
});

/** The part of `RegExp` that JSONata uses, in linear time. */
export class LinearRegex {
  lastIndex = 0;
  readonly #program: RE2JS;

  constructor(literal: RegExp) {
    this.#program = programOf(literal);
  }

  exec(text: string): ((string | undefined)[] & { index: number }) | null {
    meter().checkTime();
    // The whole text is paid for before the first match.
    meter().spend(searchCost(this.#program, this.lastIndex === 0 ? text.length : 0));
    const matcher = this.#program.matcher(text);
    if (!matcher.find(this.lastIndex)) return null;
    this.lastIndex = matcher.end();
    const groups = Array.from({ length: matcher.groupCount() + 1 }, (_, group) => matcher.group(group) ?? undefined);
    return Object.assign(groups, { index: matcher.start() });
  }
}
