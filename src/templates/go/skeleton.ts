// A skeleton is the YAML that a template wrote, with a numbered hole for each value. Values are never in the text
// that the YAML parser reads: they go into the parsed result, where nothing that they hold can mean anything.
import {
  isAlias,
  isMap,
  isScalar,
  parseDocument,
  type Document,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { narrow } from '../../model/json/integers.js';
import { setKey, type Json, type JsonObject } from '../../model/json/json.js';
import { LIMITS } from '../../model/limits.js';
import { truncate } from '../../model/text.js';
import { nestedTooDeep } from '../output.js';
import { SourceError } from '../position.js';
import type { WorkLimit } from '../workLimit.js';
import { textOf } from './values.js';

/** A Unicode noncharacter, which is reserved for a program's own use. YAML takes it as a letter. */
export const MARK = '\uFDD0';
const HOLE = /\uFDD0(\d+)\uFDD0/g;

export const hole = (index: number): string => MARK + index + MARK;

/** What goes into a hole that is part of a text, and into one that is a whole scalar with no quotes. */
export interface Filling {
  inText: Json;
  alone: Json;
}

/** Builds the output from the values. Throws a `SourceError` with an offset in the skeleton. */
export type Fill<Result = Json> = (values: readonly Filling[], work: WorkLimit) => Result;

function compileText(text: string): Fill<string> {
  const [head = '', ...rest] = text.split(HOLE);
  const holes: { index: number; after: string }[] = [];
  for (let at = 0; at < rest.length; at += 2) holes.push({ index: Number(rest[at]), after: rest[at + 1] ?? '' });
  if (holes.length === 0) return () => text;
  return (values, work) => {
    work.spend(holes.length);
    let result = head;
    for (const { index, after } of holes) result += textOf(values[index]?.inText ?? null, work) + after;
    return result;
  };
}

/** Null unless the scalar is one hole, with no quotes. */
function compileLoneHole({ value, type }: Scalar<string>): Fill | null {
  const index = parseInt(value.slice(1));
  return type === 'PLAIN' && value === hole(index) ? (values) => values[index]?.alone ?? null : null;
}

/** For a scalar that can only be text: a key, or one with quotes, a tag or other text in it. */
function compileString(node: Scalar<string>): Fill<string> {
  const lone = compileLoneHole(node);
  return lone ? (values, work) => textOf(lone(values, work), work) : compileText(node.value);
}

function compileScalar(node: Scalar.Parsed): Fill {
  const { value, tag, range } = node;
  if (typeof value === 'string') {
    return (tag === undefined && compileLoneHole(node as Scalar<string>)) || compileString(node as Scalar<string>);
  }
  if (typeof value === 'number' && !Number.isFinite(value)) throw new SourceError('JSON has no such number.', range[0]);
  const constant = typeof value === 'bigint' ? narrow(value) : (value as Json);
  return () => constant;
}

class Compiler {
  readonly #anchors = new Map<string, Fill>();

  compile(node: ParsedNode | null, depth: number): Fill {
    if (node === null) return () => null;
    if (isAlias(node)) {
      const target = this.#anchors.get(node.source);
      if (!target) throw new SourceError('This alias names no anchor that ends before it.', node.range[0]);
      return target;
    }
    if (depth > LIMITS.jsonDepth) throw new SourceError(nestedTooDeep().message, node.range[0]);
    let fill: Fill;
    if (isScalar(node)) {
      fill = compileScalar(node);
    } else if (isMap(node)) {
      fill = this.#object(node, depth);
    } else {
      const items = node.items.map((item) => this.compile(item, depth + 1));
      fill = (values, work) => {
        work.spend(items.length);
        return items.map((item) => item(values, work));
      };
    }
    if (node.anchor !== undefined) this.#anchors.set(node.anchor, fill);
    return fill;
  }

  #object(node: YAMLMap.Parsed, depth: number): Fill {
    const entries = node.items.map(({ key, value }) => ({
      at: key.range[0],
      key: compileString(key as Scalar<string>),
      value: this.compile(value, depth + 1),
    }));
    return (values, work) => {
      work.spend(entries.length);
      const object: JsonObject = {};
      for (const { at, key, value } of entries) {
        const name = key(values, work);
        // If the last one won, a key taken from the payload could replace one that the template wrote.
        if (Object.hasOwn(object, name)) throw new SourceError(`The key "${truncate(name, 80)}" appears twice.`, at);
        setKey(object, name, value(values, work));
      }
      return object;
    };
  }
}

function parseYaml(skeleton: string): Document.Parsed {
  // The parser makes an Error of every fault that it meets, and stack traces would be most of the cost of a flood.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return parseDocument(skeleton, {
      schema: 'core',
      resolveKnownTags: false,
      intAsBigInt: true,
      stringKeys: true,
      // Keys are checked when they are filled in. The parser's own check takes quadratic time.
      uniqueKeys: false,
      prettyErrors: false,
    });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Throws a `SourceError` with an offset in the skeleton. */
export function compileSkeleton(skeleton: string): Fill {
  const { contents, errors, warnings } = parseYaml(skeleton);
  const problem = errors[0] ?? warnings[0];
  if (!problem) return new Compiler().compile(contents, 0);
  const message = problem.code === 'MULTIPLE_DOCS' ? 'it has several documents' : problem.message;
  throw new SourceError(
    `The output is not valid YAML: ${truncate(message.replace(HOLE, '{{…}}'), 200)}`,
    problem.pos[0],
  );
}
