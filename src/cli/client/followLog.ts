import { once } from 'node:events';
import type { Resuming } from '../../client/client.js';
import { endingSignals } from '../signals.js';
import { note } from '../terminal/output.js';
import { Api } from './api.js';
import { connectionNotes } from './connectionNotes.js';

export interface LogOptions {
  after?: string;
  count?: number;
}

/** Hands over the activity log's entries one at a time, with no gap or repeat, until a signal or `count`. */
export async function followLog<Entry extends { cursor: string }>(
  options: LogOptions,
  subscribe: (api: Api, resuming: Resuming) => AsyncIterable<Entry>,
  handle: (entry: Entry, stop: AbortSignal) => void | Promise<void>,
): Promise<void> {
  const api = new Api();
  let after = options.after ?? (await api.latestCursor());
  const { stop } = endingSignals();
  const entries = subscribe(api, { after, signal: stop, ...connectionNotes(`Following ${api.url}.`) });
  let left = options.count ?? Infinity;
  for await (const entry of entries) {
    await handle(entry, stop);
    after = entry.cursor;
    if (--left === 0) return;
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain', { signal: stop }).catch(() => {});
  }
  note(`To go on from here, add --after ${after}.`);
}
