import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { startReceiver } from '../fakes/receiver.js';

export const EXAMPLES = join(import.meta.dirname, '../../examples');

export async function receiver(answer?) {
  const started = await startReceiver(answer);
  onTestFinished(started.close);
  return started;
}

/** Resolves when every event has been decided, and every delivery that is sent has ended. */
export async function settled(sluice) {
  const isQuiet = async () => {
    const { nodes } = await sluice.query('{ events(first: 1000) { nodes { decision { type } } } }');
    const pending = await sluice.deliveries({ statuses: ['PENDING'] });
    // A chained delivery that ended in between has brought a new event.
    return (
      nodes.every(({ decision }) => decision) && pending.length === 0 && (await sluice.events()).length === nodes.length
    );
  };
  await expect.poll(isQuiet).toBe(true);
}
