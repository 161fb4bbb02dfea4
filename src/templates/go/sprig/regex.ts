import { LRUCache } from 'lru-cache';
import type { Matcher, RE2JS } from 're2js';
import { oncePer } from '../../../lib/maps.js';
import { processorLimit } from '../../processorLimit.js';
import { compileProgram, searchCost } from '../../regexProgram.js';
import type { WorkLimit } from '../../workLimit.js';
import { reading, text, whole, type Functions, type Reader } from '../templateFunction.js';

const programs = new LRUCache<string, RE2JS>({ max: 100, memoMethod: (pattern) => compileProgram(pattern) });

/** Compiling is charged once a rendering, cached or not, so that what ran earlier changes no result. */
const paidFor = oncePer<WorkLimit, Set<string>>(() => new Set());

/** From a rendering's first search for a further match. */
const SEARCH_MILLISECONDS = 500;
const timeCheckOf = oncePer<WorkLimit, () => void>(() => processorLimit(SEARCH_MILLISECONDS));

const regex: Reader<RE2JS> = (value, work) => {
  const pattern = text(value, work);
  const program = programs.memo(pattern);
  const paid = paidFor(work);
  if (!paid.has(pattern)) work.spend(200 + 20 * (pattern.length + program.programSize()));
  paid.add(pattern);
  return program;
};

/** Yields one matcher at each match in turn. As in Go, an empty match right after another does not count. */
function* matches(program: RE2JS, source: string, work: WorkLimit): Generator<Matcher> {
  const matcher = program.matcher(source);
  work.spend(searchCost(program, source.length));
  for (let end = -1; matcher.find(); end = matcher.end()) {
    // A search may read to the end of the text before it settles for a short match, but few do, so a part is charged.
    work.spend(searchCost(program, (source.length - matcher.end()) / 16));
    if (matcher.end() !== end) yield matcher;
    // RE2 does not say how far it read, so only time can stop those that do, such as `a*b|a`.
    timeCheckOf(work)();
  }
}

function findAll(program: RE2JS, source: string, most: number, work: WorkLimit): string[] {
  const found: string[] = [];
  for (const match of matches(program, source, work)) {
    if (found.length === most) break;
    found.push(match.group() ?? '');
  }
  return found;
}

function split(program: RE2JS, source: string, most: number, work: WorkLimit): string[] {
  if (most === 0) return [];
  const parts: string[] = [];
  let [copied, lastStart] = [0, -1];
  for (const match of matches(program, source, work)) {
    if (parts.length === most - 1) break;
    if (match.end() > 0) parts.push(source.slice(copied, match.start()));
    [copied, lastStart] = [match.end(), match.start()];
  }
  return lastStart === source.length && source !== '' ? parts : [...parts, source.slice(copied)];
}

function replacing(expand: (replacement: string, group: (name: string) => string) => string): Functions[string] {
  return reading([regex, text, text], (program, source, replacement, work) => {
    let [result, copied] = ['', 0];
    const named = program.namedGroups();
    for (const match of matches(program, source, work)) {
      const group = (name: string): string => {
        const number = Object.hasOwn(named, name) ? Number(named[name]) : /^\d+$/.test(name) ? Number(name) : Infinity;
        return text(number <= program.groupCount() ? match.group(number) : null, work);
      };
      work.spend(replacement.length / 4);
      result += source.slice(copied, match.start()) + expand(replacement, group);
      copied = match.end();
    }
    return result + source.slice(copied);
  });
}

export const REGEX_FUNCTIONS: Functions = {
  regexMatch: reading([regex, text], (program, source, work) => !matches(program, source, work).next().done),
  regexFind: reading([regex, text], (program, source, work) => findAll(program, source, 1, work)[0] ?? ''),
  regexFindAll: reading([regex, text, whole], findAll),
  regexSplit: reading([regex, text, whole], split),
  regexReplaceAll: replacing((replacement, group) =>
    replacement.replaceAll(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => {
      const name = bare ?? braced;
      return name === undefined ? '$' : group(name);
    }),
  ),
  regexReplaceAllLiteral: replacing((replacement) => replacement),
};
