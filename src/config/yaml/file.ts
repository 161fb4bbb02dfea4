import { isMap, type Document, type Scalar, type YAMLError } from 'yaml';
import { oncePer } from '../../lib/maps.js';
import { InputError, messageOf, type Path, type Problem } from '../../model/errors.js';
import { checkDepth, child, type Json } from '../../model/json/json.js';
import { truncate } from '../../model/text.js';
import { parseSyntax, type YamlSyntax, type YamlText } from './syntax.js';
import { YamlError, YamlValues, type Collection } from './values.js';

/** The documents of one YAML text or several, and the line of anything in them. A path starts with the document's position. */
export class YamlFile {
  /** An empty document is null. */
  readonly documents: Json[] = [];
  readonly #values = new YamlValues();
  readonly #origins: { file: YamlSyntax; start: number }[] = [];

  /** Throws an `InputError` with the first syntax error of each document: the later ones mostly follow from it. */
  constructor(source: string | readonly YamlText[]) {
    const files = (typeof source === 'string' ? [{ yaml: source }] : source).map(parseSyntax);
    const problems: Problem[] = [];
    for (const [file, document] of files.flatMap((each) => each.documents.map((one) => [each, one] as const))) {
      const start = (document.contents ?? document).range[0];
      this.#origins.push({ file, start });
      try {
        this.documents.push(this.#read(file, document));
      } catch (error) {
        if (!(error instanceof YamlError || error instanceof InputError)) throw error;
        problems.push({ message: at(messageOf(error), file, 'offset' in error ? error.offset : start), path: [] });
      }
    }
    if (problems.length > 0) throw new InputError(problems);
  }

  /** One error with these problems in the order of the text, each naming its line. */
  refusal(problems: readonly Problem[]): InputError {
    const located = problems.map((problem) => ({ ...problem, ...this.#find(problem.path) }));
    return new InputError(
      located
        .sort((one, other) => Number(one.path[0] ?? 0) - Number(other.path[0] ?? 0) || one.offset - other.offset)
        .map(({ message, path, file, offset, value }) => {
          const needsQuotes = value != null && /^Expected text\b(?!.*quotes)/.test(message);
          return {
            message: at(needsQuotes ? `${message} Put it in quotes.` : message, file, offset),
            path: path.slice(1),
          };
        }),
    );
  }

  lineOf(path: Path): number {
    const { file, offset } = this.#find(path);
    return file?.lines.linePos(offset).line ?? 1;
  }

  /** Such as `line 3`, or `line 3 of a.yaml`. */
  placeOf(path: Path): string {
    const name = this.#find(path).file?.name;
    return `line ${this.lineOf(path)}${name ? ` of ${name}` : ''}`;
  }

  #read(file: YamlSyntax, document: Document.Parsed): Json {
    // An unknown tag is only a warning to the library, which would read `pattern: !draft` as empty text.
    const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (error) throw new YamlError(this.#syntaxProblem(file, error), error.pos[0]);
    const value = this.#values.read(document.contents);
    // Aliases can nest a value deeper than its text is.
    checkDepth(value);
    return value;
  }

  #syntaxProblem({ lines, text: all }: YamlSyntax, { code, message, pos: [offset] }: YAMLError): string {
    if (code === 'RESOURCE_EXHAUSTION') return 'This is nested too deep to read.';
    const { line } = lines.linePos(offset);
    const text = all.slice(lines.lineStarts[line - 1], lines.lineStarts[line]);
    const problem = code === 'NON_STRING_KEY' ? 'A key must be text' : truncate(message, 120);
    return `Invalid YAML: ${problem}.${adviceFor(text.slice(0, 500))}`;
  }

  /** Where the path leads. For something that is missing, that is the nearest thing around it. */
  #find([document, ...keys]: Path): { file?: YamlSyntax; offset: number; value: Json | undefined } {
    const origin = this.#origins[Number(document)];
    let offset = origin?.start ?? 0;
    let value = this.documents[Number(document)];
    for (const key of keys.map(String)) {
      const node = this.#values.nodes.get(value ?? null);
      offset = (node && offsetsIn(node).get(key)) ?? offset;
      value = child(value, key);
    }
    return { file: origin?.file, offset, value };
  }
}

/** Where each key or position starts. */
const offsetsIn = oncePer((node: Collection): Map<string, number> =>
  isMap(node)
    ? new Map(node.items.map(({ key }) => [(key as Scalar<string>).value, key.range[0]]))
    : new Map(node.items.map((item, index) => [String(index), item.range[0]])),
);

function at(message: string, file: YamlSyntax | undefined, offset: number): string {
  const { line = 1, col = 1 } = file?.lines.linePos(offset) ?? {};
  return `${message} (${file?.name ? `${file.name}, ` : ''}line ${line}, column ${col})`;
}

/** The usual causes of a syntax error, by what its line looks like. The first that fits is given. */
const ADVICE: readonly [RegExp, string][] = [
  [/^```/, 'Remove the Markdown fence.'],
  [/\u00A0/, 'Replace the non-breaking space with a plain one.'],
  // Globs, mentions and templates are made of the characters that YAML gives a meaning to.
  [/(?:[:,-] +|\[)([*@`%!&]|\{(?=\{)|\[(?=[^\][{]*\][^\s,\]}]))/, 'Put text that starts with $1 in quotes.'],
  [/: +"[^"]*\\/, 'Put text with a backslash in single quotes.'],
  [/[{,] *[\w-]+: +[^\s"'{[,]+[[{]/, 'Inside { }, put text with brackets in quotes.'],
  [/^[^{[]*: +[^\s"'{[][^"']*: /, 'Put text with ": " in it in quotes.'],
];

function adviceFor(line: string): string {
  for (const [pattern, advice] of ADVICE) {
    const match = pattern.exec(line);
    if (match) return ` ${advice.replace('$1', () => match[1] ?? '')}`;
  }
  return '';
}
