// The parts of docs/ that are written from the kinds' descriptions. Each stands between `<!-- generated: NAME -->` and
// `<!-- end -->`.
import { readdirSync, readFileSync } from 'node:fs';
import { BUILT_IN_BLUEPRINTS } from '../src/config/blueprints/builtIn.js';
import { defaultsShape } from '../src/config/blueprints/defaultsSchema.js';
import { DESTINATION_KINDS } from '../src/kinds/destinations/index.js';
import { GUARD_KINDS } from '../src/kinds/guards/index.js';
import type { Kind } from '../src/kinds/kind.js';
import { SOURCE_KINDS } from '../src/kinds/sources/index.js';
import { STEP_KINDS } from '../src/kinds/steps/index.js';
import { formOf, type FormField } from '../src/schema/form.js';

const code = (value: unknown): string => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `|${cells.map((cell) => cell && ` ${cell.replaceAll('|', '\\|')}`).join(' |')} |`;
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

function choices({ options }: FormField): string {
  return options ? `It takes ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(options.map(code))}.` : '';
}

/** A row for each key, and for each key of a mapping within. */
function keyRows({ fields = [] }: FormField, prefix = ''): string[][] {
  return fields.flatMap((field) => {
    const { name, required, description } = field;
    if (!description) throw new Error(`The setting "${prefix}${name}" needs a description.`);
    const meaning = [description, choices(field), required && 'Required.'].filter(Boolean).join(' ');
    return [[code(prefix + name), meaning], ...keyRows(field, `${prefix}${name}.`)];
  });
}

/** What each key meant where the page last described it. */
type Described = Map<string, string>;

/** The keys that mean what they last meant share one row. */
function withoutRepeats(rows: string[][], described: Described): string[][] {
  const repeats = rows.filter(([key, meaning]) => described.get(key!) === meaning);
  for (const [key, meaning] of rows) described.set(key!, meaning!);
  if (repeats.length === 0) return rows;
  return [...rows.filter((row) => !repeats.includes(row)), [repeats.map(([key]) => key).join(', '), 'As above.']];
}

function familyTable(heading: string, kinds: readonly Kind<unknown>[], described: Described): string {
  const rows = kinds.flatMap(({ name, about, schema }) => {
    const form = formOf(name, schema);
    const keys = withoutRepeats(keyRows(form), described);
    return [[code(name), '', `${about} ${choices(form)}`.trim()], ...keys.map((row) => ['', ...row])];
  });
  return table([heading, 'Key', 'Meaning'], rows);
}

const PARTS: Record<string, (argument: string, described: Described) => string> = {
  sources: (_, described) => familyTable('`type`', SOURCE_KINDS, described),
  guards: (_, described) => familyTable('Guard', GUARD_KINDS, described),
  destinations: (_, described) => familyTable('`type`', DESTINATION_KINDS, described),
  delivery: () => table(['Key', 'Meaning'], keyRows(formOf('delivery', defaultsShape.delivery))),
  steps: () =>
    table(
      ['Name', 'In `steps`', 'In `enrich`', 'Does'],
      STEP_KINDS.map(({ name, stages, about }) => [
        code(name),
        ...['steps', 'enrich'].map((stage) => (stages.some((each) => each === stage) ? 'yes' : '')),
        about,
      ]),
    ),
  blueprint: (name) =>
    table(
      ['Parameter', 'Default', 'Meaning'],
      BUILT_IN_BLUEPRINTS.get(name)!.parameters.map(({ name: key, required, default: fallback, description }) => [
        code(key),
        required ? 'required' : fallback === undefined ? '' : code(fallback),
        description,
      ]),
    ),
  file: (path) => `\`\`\`ts\n${readFileSync(path, 'utf8')}\`\`\``,
};

function regenerated(page: string): string {
  const described: Described = new Map();
  return page.replaceAll(
    /^(<!-- generated: (\w+) ?(\S*) -->)$.*?^<!-- end -->$/gms,
    (_, marker: string, part: string, argument: string) =>
      `${marker}\n\n${PARTS[part]!(argument, described)}\n\n<!-- end -->`,
  );
}

/** Each page that has such parts, as it is and as it should be. */
export function generatedDocs(): { path: string; actual: string; expected: string }[] {
  return readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => ({ path: `docs/${name}`, actual: readFileSync(`docs/${name}`, 'utf8') }))
    .filter(({ actual }) => actual.includes('<!-- generated:'))
    .map(({ path, actual }) => ({ path, actual, expected: regenerated(actual) }));
}
