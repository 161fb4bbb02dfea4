import { TIMINGS } from '../../model/timings.js';
import { parseStreamFile } from '../../pipeline/stream/streamFile.js';
import { serveStream } from '../../server/http/streamServer.js';
import { within } from '../failure.js';
import { nameOf, readText } from '../files/text.js';
import { conserveMemory } from '../memory.js';
import { endingSignals } from '../signals.js';
import { print } from '../terminal/output.js';

export async function stream(path: string): Promise<void> {
  conserveMemory();
  const file = await within(nameOf(path), async () => parseStreamFile(await readText(path)));
  const { stop, force } = endingSignals();
  // Ending at any moment loses nothing, since what has not been answered comes again.
  stop.addEventListener('abort', () => setTimeout(() => process.exit(), TIMINGS.drain).unref());
  force.addEventListener('abort', () => process.exit());
  await serveStream(file, process.env, stop, (url) => print(`The stream is listening on ${url}`));
}
