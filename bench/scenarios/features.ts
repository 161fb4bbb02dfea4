// What each feature costs: HTTP in to delivery with it, beside the plain webhook job that the peers are compared on.
import { cleanUp } from '../support/cleanup.js';
import { Receiver, type MoreSettings } from '../support/receiver.js';
import { rateRow, type Row } from '../support/report.js';
import { interleave, withLeadIn, type Rates } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';
import { DATABASES, startSluice, type Database } from '../support/sluice.js';
import { REAL, SMALL, type Workload } from '../support/workloads.js';

interface Feature extends MoreSettings {
  name: string;
  isPulled?: boolean;
  eventsEach?: number;
}

const TEMPLATE = 'sequence: {{ .sequence }}\nabout: "{{ issueRef }}"\nby: {{ or .sender.login .userId }}';
/** Never reached, so that every delivery is checked and charged, and none is held. */
const QUOTA = { limit: 1_000_000, per: '1h' };

const PLAIN: Feature = { name: 'a plain webhook' };
const BATCHES: Feature = { name: '100 events a request', eventsEach: 100 };
const FEATURES: Feature[] = [
  { name: 'a pull consumer', integration: { destination: { type: 'pull' } }, isPulled: true },
  { name: '`budget` and `perIssue`', integration: { guards: { budget: QUOTA, perIssue: QUOTA } } },
  { name: 'a template', integration: { steps: [{ template: TEMPLATE }] } },
  {
    name: '`remove` and `hash`',
    integration: {
      steps: [{ remove: ['repository.owner', 'properties.order'] }, { hash: ['sender.login', 'userId'] }],
    },
  },
  { name: 'enrichment by `set`', source: { enrich: [{ set: { 'context.region': 'eu' } }] } },
];

async function startSide(
  options: Options,
  database: Database,
  workload: Workload,
  feature: Feature,
): Promise<() => Promise<Rates>> {
  const sluice = await startSluice(
    `features-${workload.name}-${feature.name.replaceAll(/\W/g, '')}`,
    options,
    database,
  );
  const receiver = await new Receiver().start();
  await receiver.connect(sluice, workload, feature);
  if (feature.isPulled) await receiver.pull(sluice);
  const next = workload.events(options.seed);
  const count = (workload === REAL ? 3000 : 6000) * (options.quick ? 0.4 : 1);
  return withLeadIn(count, (length) => receiver.passThrough(sluice, Array.from({ length }, next), feature.eventsEach));
}

export async function* features(options: Options): AsyncGenerator<Row> {
  for (const workload of [REAL, SMALL]) {
    // GitHub sends no batches.
    const chosen = workload === REAL ? FEATURES : [...FEATURES, BATCHES];
    for (const database of DATABASES) {
      const sides = [];
      for (const feature of [PLAIN, ...chosen]) sides.push(await startSide(options, database, workload, feature));
      const [plain, ...results] = await interleave(options, sides, 3);
      for (const [index, { name }] of chosen.entries())
        yield rateRow(`Delivery with ${name}, ${workload.label}, ${database}`, results[index]!, PLAIN.name, plain!);
      await cleanUp();
    }
  }
}
