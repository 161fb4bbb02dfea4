import type { Following } from '../../client/retry.js';
import { note } from '../terminal/output.js';

/** Tells the user how a subscription's connection is doing. */
export function connectionNotes(greeting: string): Following {
  return {
    onOpen: (isFirst) => note(isFirst ? greeting : 'Connected again.'),
    onOutage: ({ message }) => note(`${message} Reconnecting…`),
  };
}
