import { expect } from 'vitest';
import { firstUnlisted, hasWholeBlock } from '../../src/store/tables/listings.js';

/** Waits until the server has listed every whole block. */
export async function listed({ app: { store } }) {
  const { lastEvent, lastActivity } = store.writes.state;
  for (const [table, last] of Object.entries({ Event: lastEvent, Activity: lastActivity }))
    await expect.poll(async () => hasWholeBlock(await firstUnlisted(store.sql, table), last)).toBe(false);
}
