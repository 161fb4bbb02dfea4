// Text to YAML nodes. It takes about half a second a megabyte.
import { LineCounter, parseAllDocuments, type Document } from 'yaml';
import { InputError } from '../../model/errors.js';

const OPTIONS = {
  schema: 'core',
  resolveKnownTags: false,
  intAsBigInt: true,
  stringKeys: true,
  prettyErrors: false,
  // YamlValues does these two.
  uniqueKeys: false,
  merge: false,
} as const;

export interface YamlText {
  /** For errors, where it is one file of several. */
  name?: string | null;
  yaml: string;
}

export interface YamlSyntax extends Pick<YamlText, 'name'> {
  /** What the nodes' offsets count in: no byte order mark, and one kind of line ending. */
  text: string;
  lines: LineCounter;
  documents: Document.Parsed[];
}

export function parseSyntax({ name, yaml }: YamlText): YamlSyntax {
  if (yaml.includes('\0')) throw new InputError(`${name ?? 'This'} is not UTF-8 text. Save the file as UTF-8.`);
  const text = yaml.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n');
  const lines = new LineCounter();
  const documents = parseAllDocuments(text, { ...OPTIONS, lineCounter: lines });
  return { name, text, lines, documents };
}
