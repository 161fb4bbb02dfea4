// The address at which one run reports. It is its own credential, and nothing of it is stored.
import type { Delivery } from '../../model/delivery.js';
import type { Vault } from '../../store/vault.js';

export const CALLBACK_PREFIX = '/runs/';
const LABEL = 'run';

/** A restore gives out ids again, which the time of creation tells apart. */
type RunName = Pick<Delivery, 'id' | 'attempts' | 'createdAt'>;

export function callbackPath(vault: Vault, { id, attempts, createdAt }: RunName): string {
  const sealed = vault.seal(LABEL, JSON.stringify([id, attempts, createdAt]));
  return CALLBACK_PREFIX + Buffer.from(sealed, 'base64').toString('base64url');
}

/** Null unless Sluice made this path. */
export function runAt(vault: Vault, path: string): RunName | null {
  try {
    const opened = vault.open(LABEL, path.slice(CALLBACK_PREFIX.length));
    const [id, attempts, createdAt] = JSON.parse(opened) as [number, number, number];
    return { id, attempts, createdAt };
  } catch {
    return null;
  }
}
