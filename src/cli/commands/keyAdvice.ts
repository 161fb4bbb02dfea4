import type { Change } from '../../client/client.js';
import { BUILT_IN_BLUEPRINTS } from '../../config/blueprints/builtIn.js';
import { DESTINATION_KINDS } from '../../kinds/destinations/index.js';
import { SOURCE_KINDS } from '../../kinds/sources/index.js';

/** For something that was just created. The server makes its key by itself, and `applyConfig` does not return it. */
export function keyAdvice({ kind, name, diff }: Change): string[] {
  if (/\bsigningSecret:/.test(diff)) return [];
  const isOf = (type: string): boolean => new RegExp(`^\\+\\s*type: ${type}$`, 'm').test(diff);
  if (kind === 'SOURCE' && SOURCE_KINDS.some((each) => each.service && isOf(each.name)))
    return [`To send webhooks to ${name}, get its address and secret: sluice sources rotate-secret ${name}`];
  const blueprint = BUILT_IN_BLUEPRINTS.get(/^\+blueprint: (.+)$/m.exec(diff)?.[1] ?? '');
  const isSigned = kind === 'INTEGRATION' && DESTINATION_KINDS.some((each) => each.signsWith && isOf(each.name));
  if (!isSigned || blueprint?.ignoresSignatures) return [];
  return [`To verify the deliveries of ${name}, get its signing key: sluice integrations rotate-key ${name}`];
}
