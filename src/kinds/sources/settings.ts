// What the settings of several kinds share.
import { z } from 'zod';
import { InputError } from '../../model/errors.js';
import { parsePointer } from '../../model/json/pointer.js';
import { webUrl } from '../../model/webUrl.js';
import { checkedBy } from '../../schema/validate.js';
import { parseHttpUrl, secretName, text as someText } from '../../schema/values.js';

/** A refinement for a key that would be silently ignored without another. */
export function needs(key: string, other: string): z.core.$ZodCheck<object> {
  return z.refine<object>((given) => !(key in given) || other in given, {
    error: `This is required when "${key}" is given.`,
    path: [other],
  });
}

export const baseUrl = checkedBy(z.string(), (address) => {
  const url = parseHttpUrl(address);
  if (url.search !== '' || url.hash !== '') throw new InputError('A base address has no "?" or "#" part.');
});

export const secondSecret = secretName.optional().meta({
  title: 'Second signing secret',
  description: 'A stored secret that is accepted too, while one secret replaces another.',
});

const pointer = checkedBy(someText, parsePointer);

/** Where to find the parts of an event of any shape. */
export const pointerShape = {
  eventTypePointer: pointer.optional().meta({
    title: 'Pointer to the event type',
    description: "A JSON Pointer to the event's type. Left out: /event, or else /type.",
  }),
  idPointer: pointer
    .optional()
    .meta({ title: 'Pointer to its id', description: 'A JSON Pointer to the id by which repeats are recognised.' }),
  refPointer: pointer.optional().meta({
    title: 'Pointer to what it is about',
    description: 'A JSON Pointer to what the event is about. Order and guards go by this.',
  }),
};

/** An address as people copy it, with or without its scheme. */
export function pastedUrl(text: string): URL | null {
  return webUrl(text.includes('://') ? text : `https://${text}`);
}
