// Polling only guesses who made an ordinary push. Its webhook knows, and would be dropped as a duplicate of the guess.
import type { IncomingEvent } from '../../model/event.js';
import { valueAt } from '../../model/json.js';
import { nextOfItem, type WaitingWebhook } from '../../store/waitingWebhooks.js';
import type { Core } from '../core.js';
import { itemOf, openDelivered } from './delivered.js';

function reportsSame({ store }: Core, webhook: WaitingWebhook, guess: IncomingEvent): boolean {
  try {
    const { events } = openDelivered(store.vault, webhook);
    return events.some(({ sighting }) => sighting && sighting.signature === guess.sighting?.signature);
  } catch {
    // The source's health shows a webhook that cannot be read. It must not stop polling too.
    return false;
  }
}

async function isAwaited(core: Core, sourceId: number, guess: IncomingEvent): Promise<boolean> {
  const item = itemOf(sourceId, { service: 'github', events: [guess] });
  for (let after = 0, webhook; item && (webhook = await nextOfItem(core.store.sql, sourceId, item, after));) {
    if (reportsSame(core, webhook, guess)) return true;
    after = webhook.position;
  }
  return false;
}

/** Leaves out each guess whose webhook is waiting on disk, and so will be stored. */
export async function withoutAwaitedGuesses(
  core: Core,
  sourceId: number,
  events: IncomingEvent[],
): Promise<IncomingEvent[]> {
  const kept: IncomingEvent[] = [];
  for (const event of events) {
    const isGuess = event.sighting && valueAt(event.payload.value, 'user', 'inferred') === true;
    if (!isGuess || !(await isAwaited(core, sourceId, event))) kept.push(event);
  }
  return kept;
}
