// From starting a process until it says that it is ready, or has printed its help.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI } from '../support/built.js';
import { scratchFolder } from '../support/cleanup.js';
import { launch, LISTENING } from '../support/processes.js';
import { figureRow, type Row } from '../support/report.js';
import { interleave, median } from '../support/rounds.js';
import type { Options } from '../support/scenario.js';

const MANIFEST = `
apiVersion: kfilter.mattmoor.io/v1alpha1
kind: Transform
metadata: { name: greet }
spec: { template: "greeting: Hello, {{ .name }}" }
`;

async function timeToReady(args: string[], ready: RegExp, dataDir: string): Promise<number> {
  const start = performance.now();
  const running = await launch(process.execPath, args, ready, { env: { PORT: '0', SLUICE_DATA_DIR: dataDir } });
  const time = performance.now() - start;
  await running.stop();
  return time;
}

export async function* startUp(options: Options): AsyncGenerator<Row> {
  const folder = scratchFolder();
  const manifest = join(folder, 'transform.yaml');
  writeFileSync(manifest, MANIFEST);
  const starts = Object.entries({
    'Node with nothing to do': () => timeToReady(['--eval', 'console.log("ready")'], /ready/, folder),
    '`sluice --help`': () => timeToReady([CLI, '--help'], /Usage/, folder),
    '`sluice function`': () => timeToReady([CLI, 'function', manifest], LISTENING, folder),
    '`sluice serve`, the first time': () => timeToReady([CLI, 'serve'], LISTENING, scratchFolder()),
    '`sluice serve`, again': () => timeToReady([CLI, 'serve'], LISTENING, folder),
  });
  const times = await interleave(
    options,
    starts.map(([, start]) => start),
  );
  for (const [index, [name]] of starts.entries()) yield figureRow(`Start-up of ${name}`, median(times[index]!), 'ms');
}
