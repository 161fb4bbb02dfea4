// `npm run faults`. docs/faults.md describes the method.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Option, program } from 'commander';
import { check, countDeliveries } from './checker.js';
import { endingController, printChecks, wholeNumber } from './command.js';
import { run, type RunOptions, type RunResult } from './run.js';
import { SABOTAGES } from './sabotage.js';
import { GROUP } from './workload.js';

const DATABASES = ['sqlite', 'postgresql'] as const;

const { database, short, ...given } = program
  .name('npm run faults --')
  .description('Runs the built server under load and faults, and checks that it kept its promises.')
  .addOption(new Option('--database <name>', 'only this one (default: both)').choices(DATABASES))
  .option('--events <count>', 'events to send (default: 100000)', wholeNumber)
  .option('--kills <count>', 'how often to kill -9; the other faults grow with it (default: 100)', wholeNumber)
  .option('--seed <number>', 'fixes the events, the rule changes and the order of faults', wholeNumber, 1)
  .option('--short', '6000 events and 6 kills')
  .option('--no-mount', 'fill the disk with a file-size limit, even where a tmpfs could be mounted')
  .addOption(
    new Option('--sabotage <name>', 'damage the database, so that the run must fail').choices(Object.keys(SABOTAGES)),
  )
  .parse()
  .opts<Pick<RunOptions, 'seed' | 'mount'> & Partial<RunOptions> & { short?: boolean }>();

const { events = short ? 6000 : 100_000, kills = short ? 6 : 100, seed } = given;

function printFigures({ record, faults, takeovers, storedUnanswered, diskMethod }: RunResult): void {
  const { made, repeated } = countDeliveries(record);
  const logged = (wanted: string): number => record.activity.filter(({ type }) => type === wanted).length;
  const struck = [...new Set(faults)]
    .sort()
    .map((name) => `${faults.filter((other) => other === name).length} × ${name}`);
  const figures = {
    faults: struck.join(', ') || 'none',
    'full disk by': diskMethod,
    events: `${record.events.length} stored, ${logged('EVENT_ALLOWED')} allowed, ${record.ruleChanges.length} rule changes`,
    'lost answers': `${storedUnanswered} requests were stored, unanswered and sent again`,
    deliveries: `${made} made in ${record.arrivals.length} attempts, ${logged('DELIVERY_HELD')} held, ${repeated} repeated`,
    'runs of the group': `${record.arrivals.filter(({ integration }) => GROUP.members.includes(integration)).length}, with ${record.releases.length} releases by hand`,
    'dated loosely': `${record.arrivals.filter(({ earliest }) => earliest).length} attempts, read after a stall of the clients`,
    activity: `${record.activity.length} entries, ${record.subscribers.length} subscribers`,
    'longest takeover': `${(Math.max(0, ...takeovers) / 1000).toFixed(1)} s of ${takeovers.length} measured`,
    'peak memory': `${Math.round(process.resourceUsage().maxRSS / 1024)} MB, for the clients and the checks`,
  };
  for (const [name, figure] of Object.entries(figures)) console.log(`  ${name.padEnd(18)}${figure}`);
}

const stopping = endingController();
const timeLimit = 300_000 + kills * 20_000 + events * 10;
const logs = mkdtempSync(join(tmpdir(), 'sluice-fault-logs-'));

for (const name of database ? [database] : DATABASES) {
  const logFile = join(logs, `${name}.log`);
  console.log(`${name}: ${events} events, ${kills} kills, seed ${seed}. Log, kept if the run fails: ${logFile}`);
  const startedAt = Date.now();
  const timer = setTimeout(() => stopping.abort(new Error(`The run took more than ${timeLimit / 1000} s.`)), timeLimit);
  const result = await run({ ...given, database: name, events, kills, logFile, signal: stopping.signal });
  clearTimeout(timer);
  const checks = check(result.record);
  printFigures(result);
  const passed = printChecks(checks);
  console.log(`${name}: ${passed ? 'passed' : 'FAILED'} in ${Math.round((Date.now() - startedAt) / 1000)} s\n`);
  if (!passed) process.exitCode = 1;
}
if (!process.exitCode) rmSync(logs, { recursive: true });
