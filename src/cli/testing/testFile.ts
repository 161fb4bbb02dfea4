// The file of sample events and expected verdicts that `sluice test` reads.
import { z } from 'zod';
import type { Definitions } from '../../config/plan/state.js';
import { YamlFile } from '../../config/yaml/file.js';
import { GUARD_KINDS } from '../../kinds/guards/index.js';
import { sourceKind } from '../../kinds/sources/index.js';
import { InputError } from '../../model/errors.js';
import { isObject, type Json } from '../../model/json/json.js';
import { didYouMean } from '../../model/text.js';
import { Problems, quoted } from '../../schema/problems.js';
import { checkedBy, mapping, validate } from '../../schema/validate.js';
import { duration } from '../../schema/values.js';

const json = z.custom<Json>();

/** YAML's own timestamps may have a space in place of the T. */
const timestamp = z.preprocess(
  (given) => (typeof given === 'string' ? given.replace(' ', 'T') : given),
  z.iso.datetime({ offset: true, error: 'Expected a time with its zone, such as 2027-01-04T09:00:00+01:00.' }),
);

function nameAmong(what: string, known: ReadonlyMap<string, unknown>): z.ZodType<string> {
  return checkedBy(z.string(), (name) => {
    if (known.has(name)) return;
    throw new InputError(`The configuration has no ${what} ${quoted(name)}.${didYouMean(name, [...known.keys()])}`);
  });
}

export type Sample = z.output<ReturnType<typeof sampleSchema>>;
export type Expectation = Sample['expect'];

function sampleSchema({ sources, integrations }: Definitions) {
  const integration = nameAmong('integration', integrations);
  return mapping({
    name: z.string(),
    source: nameAmong('source', sources),
    payload: json.optional(),
    file: z.string().optional(),
    eventType: z.string().optional(),
    githubEvent: z.string().optional(),
    at: timestamp.optional(),
    after: duration().optional(),
    expect: mapping({
      eventType: z.string().optional(),
      allowed: z.boolean().optional(),
      matchedRule: z.string().optional(),
      integrations: z.array(integration).optional(),
      output: z.record(integration, json).optional(),
      request: z.record(integration, z.string()).optional(),
      held: z.record(integration, z.enum(GUARD_KINDS.map(({ name }) => name))).optional(),
      discarded: z.array(integration).optional(),
      cancels: z.array(integration).optional(),
      releases: z.array(integration).optional(),
    }).refine((expectation) => Object.keys(expectation).length > 0, 'A test must expect something.'),
  })
    .refine(({ payload, file }) => (payload === undefined) !== (file === undefined), 'Give either a payload or a file.')
    .refine(({ at, after }) => at === undefined || after === undefined, 'Give "at" or "after", not both.')
    .refine(({ source, eventType, githubEvent }) => {
      const type = sources.get(source)?.type;
      return type && sourceKind(type).receive.eventHeader ? !eventType !== !githubEvent : !githubEvent;
    }, 'A sample for a github source needs either githubEvent or eventType. No other takes githubEvent.');
}

/** Throws one `InputError` with every problem, each naming its line. */
export function parseTests(text: string, config: Definitions): (Sample & { line: number })[] {
  const file = new YamlFile(text);
  const schema = mapping({ tests: z.array(sampleSchema(config)) });
  const problems = new Problems();
  const samples = file.documents.flatMap((document, index) => {
    if (document === null) return [];
    // As in a configuration, keys that start with `x-` are a place for anchors.
    const given = isObject(document)
      ? Object.fromEntries(Object.entries(document).filter(([key]) => !key.startsWith('x-')))
      : document;
    const { tests = [] } = problems.attempt(() => validate(schema, given, [index])) ?? {};
    return tests.map((sample, position) => ({ ...sample, line: file.lineOf([index, 'tests', position]) }));
  });
  if (problems.found.length > 0) throw file.refusal(problems.found);
  if (samples.length === 0) throw new InputError('It holds no tests. Expected a list under "tests".');
  return samples;
}
