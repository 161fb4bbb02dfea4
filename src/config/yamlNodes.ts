// YAML text to nodes. `yaml` has the last word: it names the cause of each error, and takes a closing bracket under its
// key, as people write it. But it needs most of a second a megabyte. js-yaml is ten times as quick, so the same nodes
// are built from its events wherever the text is valid and ordinary.
import {
  COLLECTION_STYLE,
  EVENT_ID,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  type Event,
  type MappingEvent,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml';
import {
  Alias,
  isCollection,
  isScalar,
  Pair,
  parseAllDocuments,
  Scalar,
  Schema,
  YAMLMap,
  YAMLSeq,
  type Document,
  type Node,
  type ParsedNode,
  type ScalarTag,
} from 'yaml';

export type YamlDocument = Pick<Document.Parsed, 'contents' | 'range' | 'errors' | 'warnings'>;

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

/** Null, the booleans and the numbers. */
const PLAIN_TAGS = new Schema(OPTIONS).tags.filter((tag): tag is ScalarTag => 'test' in tag);

/** js-yaml's offset for what is not there. */
const ABSENT = -1;
/** Rare forms that the two read differently. */
const DISPUTED = [
  /\uFEFF/,
  // An end marker, an indented start marker, and a directive.
  /^(?:\.\.\.|[ \t]+---|[ \t]*%)/m,
  // A tab on a blank line, or before an anchor.
  /\t *(?:&|$)/m,
  // A blank line after an escaped line break.
  /\\\n *\n/,
  // A block that keeps its last blank lines.
  /[|>]\d?\+/,
];
/** YAML allows 1024 characters from the start of a key to its colon, and js-yaml any number. */
const LONGEST_KEY = 1024;

export function readDocuments(text: string): YamlDocument[] {
  return readOrdinary(text) ?? readThoroughly(text);
}

export function readThoroughly(text: string): YamlDocument[] {
  return parseAllDocuments(text, OPTIONS);
}

/** Null for text with an error, or with anything that the two might read or place differently, such as a tag. */
export function readOrdinary(text: string): YamlDocument[] | null {
  if (DISPUTED.some((form) => form.test(text))) return null;
  try {
    return new NodeBuilder(text).documents();
  } catch {
    return null;
  }
}

function leave(): never {
  throw new Error('This is left to the thorough parser.');
}

class NodeBuilder {
  readonly #text: string;
  readonly #events: Event[];
  #position = 0;
  /** Where the last scalar or alias ended. */
  #end = 0;

  constructor(text: string) {
    this.#text = text;
    this.#events = parseEvents(text, {});
  }

  documents(): YamlDocument[] {
    const documents: YamlDocument[] = [];
    while (this.#position < this.#events.length) {
      if (this.#next().type !== EVENT_ID.DOCUMENT) leave();
      const contents = this.#node('item') as ParsedNode;
      if (!isCollection(contents) || !this.#closes()) leave();
      documents.push({ contents, range: contents.range, errors: [], warnings: [] });
    }
    return documents;
  }

  #next(): Event {
    return this.#events[this.#position++]!;
  }

  #closes(): boolean {
    const closes = this.#events[this.#position]!.type === EVENT_ID.POP;
    if (closes) this.#position++;
    return closes;
  }

  #node(role: 'key' | 'value' | 'item'): Node {
    const event = this.#next();
    if (role === 'key' && !this.#isOrdinaryKey(event)) leave();
    if (event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) leave();
    const anchor = event.anchorStart === ABSENT ? undefined : this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#placed(new Alias(anchor!), event.anchorStart - 1, event.anchorEnd);
    if (event.tagStart !== ABSENT || (anchor && !' \n'.includes(this.#text.charAt(event.anchorEnd)))) leave();
    const node = event.type === EVENT_ID.SCALAR ? this.#scalar(event, role) : this.#collection(event);
    node.anchor = anchor;
    return node;
  }

  #isOrdinaryKey(event: Event): boolean {
    if (event.type !== EVENT_ID.SCALAR || event.anchorStart !== ABSENT) return false;
    const colon = this.#text.indexOf(':', event.valueEnd);
    return colon >= 0 && colon - event.valueStart < LONGEST_KEY;
  }

  #collection(event: MappingEvent | SequenceEvent): YAMLMap | YAMLSeq {
    const node = event.type === EVENT_ID.MAPPING ? this.#mapping(event) : this.#sequence();
    return this.#placed(node, event.start, Math.max(this.#end, event.start + 1));
  }

  #sequence(): YAMLSeq {
    const node = new YAMLSeq();
    while (!this.#closes()) node.items.push(this.#node('item'));
    return node;
  }

  #mapping({ start, style }: MappingEvent): YAMLMap {
    const node = new YAMLMap();
    while (!this.#closes()) {
      const key = this.#node('key');
      // js-yaml takes a key that follows a list's last item on the same line.
      if (style === COLLECTION_STYLE.BLOCK && this.#columnOf(key.range![0]) !== this.#columnOf(start)) leave();
      node.items.push(new Pair(key, this.#node('value')));
    }
    return node;
  }

  #columnOf(offset: number): number {
    return offset - this.#text.lastIndexOf('\n', offset);
  }

  #scalar(event: ScalarEvent, role: 'key' | 'value' | 'item'): Scalar {
    const { style, valueStart, valueEnd } = event;
    const isPlain = style === SCALAR_STYLE.PLAIN;
    const quotes = style === SCALAR_STYLE.SINGLE_QUOTED || style === SCALAR_STYLE.DOUBLE_QUOTED ? 1 : 0;
    // The event does not say where an empty scalar or a block's header is. A problem with a value is shown at its key.
    if (role !== 'value' && (valueStart === ABSENT || !(isPlain || quotes))) leave();
    const source = getScalarValue(this.#text, event);
    const tag = isPlain && role !== 'key' ? PLAIN_TAGS.find(({ test }) => test!.test(source)) : undefined;
    const value = tag ? tag.resolve(source, leave, OPTIONS) : source;
    const node = isScalar(value) ? value : new Scalar(value);
    node.source = source;
    if (isPlain) node.type = Scalar.PLAIN;
    return valueStart === ABSENT
      ? this.#placed(node, this.#end, this.#end)
      : this.#placed(node, valueStart - quotes, valueEnd + quotes);
  }

  #placed<Placed extends Node>(node: Placed, start: number, end: number): Placed {
    node.range = [start, end, end];
    this.#end = end;
    return node;
  }
}
