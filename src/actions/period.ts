import { InputError } from '../model/errors.js';
import type { Period } from '../store/select.js';

/** Swapped ends would otherwise look like a period in which nothing happened. */
export function checkPeriod({ since, until }: Period): void {
  if (since != null && until != null && since > until)
    throw new InputError('This is later than until, so the period is empty. Are the two swapped?', ['since']);
}
