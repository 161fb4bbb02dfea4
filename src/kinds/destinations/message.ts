// A message in the forms that several kinds need.
import { writeBinary, type HttpMessage } from '../../model/cloudEvents.js';
import { ruleInputOf, type RuleInput } from '../../model/event.js';
import type { Message } from './contract.js';

export function cloudEventOf({ id, event, sourceName, body }: Message): HttpMessage {
  return writeBinary(event, body, { id, source: `/sluice/sources/${sourceName}` });
}

/** What a destination's own templates read. */
export function templateInputOf({ event, sourceName, body }: Message): RuleInput {
  return { ...ruleInputOf(event, sourceName), payload: body };
}
