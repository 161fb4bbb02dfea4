// Measures the built server beside its peers and prints a Markdown report. Progress goes to standard error.
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { apply } from './scenarios/apply.js';
import { backtest } from './scenarios/backtest.js';
import { delivery } from './scenarios/delivery.js';
import { fanOut } from './scenarios/fanOut.js';
import { features } from './scenarios/features.js';
import { filters } from './scenarios/filters.js';
import { github } from './scenarios/github.js';
import { history } from './scenarios/history.js';
import { idle } from './scenarios/idle.js';
import { ingest } from './scenarios/ingest.js';
import { latency } from './scenarios/latency.js';
import { lists } from './scenarios/lists.js';
import { memory, soak } from './scenarios/memory.js';
import { startUp } from './scenarios/startUp.js';
import { templates } from './scenarios/templates.js';
import { cleanUp } from './support/cleanup.js';
import { report, type Row } from './support/report.js';
import type { Options, Scenario } from './support/scenario.js';

const SCENARIOS: Record<string, Scenario> = {
  delivery,
  ingest,
  features,
  filters,
  'fan-out': fanOut,
  backtest,
  history,
  lists,
  latency,
  memory,
  'start-up': startUp,
  templates,
  apply,
  github,
  idle,
};

function scenarioNames(list: string): string[] {
  const names = list.split(',');
  if (names.every((name) => Object.hasOwn(SCENARIOS, name))) return names;
  throw new InvalidArgumentError(`Expected some of ${Object.keys(SCENARIOS).join(', ')}.`);
}

function wholeNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number.');
}

const options = new Command('npm run bench --')
  .option(
    '--only <names>',
    `scenarios to run, with commas between: ${Object.keys(SCENARIOS).join(', ')}`,
    scenarioNames,
  )
  .option('--soak', 'runs the ten-minute memory soak, alone or after the scenarios of --only', false)
  .option('--quick', 'a few seconds a scenario, for tuning', false)
  .option('--seed <number>', 'varies the events and the filters', wholeNumber, 1)
  .option('--profile <folder>', 'writes a CPU profile of each Sluice server there', (folder) => resolve(folder))
  .parse()
  .opts<Options & { only?: string[]; soak: boolean }>();

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void cleanUp().then(() => process.exit(1)));

const names = options.only ?? (options.soak ? [] : Object.keys(SCENARIOS));
const chosen = new Map(names.map((name) => [name, SCENARIOS[name]!]));
if (options.soak) chosen.set('soak', soak);

const rows: Row[] = [];
const failed: string[] = [];
for (const [name, scenario] of chosen) {
  console.error(`${name}…`);
  try {
    for await (const row of scenario(options)) rows.push(row);
  } catch (error) {
    console.error(error);
    failed.push(name);
    process.exitCode = 1;
  } finally {
    await cleanUp();
  }
}
console.log(report(rows, failed, options));
