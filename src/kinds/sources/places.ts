// How a row of data names a value in a request. In a template, `{/data/id}` is a field of the body, `{x-topic}` is a
// header, and `{stripe-signature t}` is what follows `t=` in a header that lists pairs. `{/action=created}`
// is a field that counts only when it has that value.
import type { IncomingHttpHeaders } from 'node:http';
import { idAt } from '../../model/event.js';
import { valueAt } from '../../model/json/json.js';
import type { Payload } from '../../model/payload.js';

const PLACE = /\{([^}]+)\}/g;

export function headerOf(headers: IncomingHttpHeaders, name: string): string | null {
  const value = headers[name];
  return typeof value === 'string' && value !== '' ? value : null;
}

/** The keys of a place in the body, such as `/data/id`. */
export function keysOf(place: string): string[] {
  return place.split('/').slice(1);
}

function textIn(place: string, headers: IncomingHttpHeaders, body: () => Payload): string | null {
  if (place.startsWith('/')) {
    const [field = '', only] = place.split('=');
    const [payload, keys] = [body(), keysOf(field)];
    return only !== undefined && valueAt(payload.value, ...keys) !== only ? null : idAt(payload, ...keys);
  }
  const [name = '', key] = place.split(' ');
  const value = headerOf(headers, name);
  if (key === undefined || value === null) return value;
  const pair = value.split(',').find((each) => each.startsWith(`${key}=`));
  return pair?.slice(key.length + 1) ?? null;
}

/** Null when the request lacks one of the template's places. */
export function fill(template: string, headers: IncomingHttpHeaders, body: () => Payload): string | null {
  let isWhole = true;
  const text = template.replace(PLACE, (_, place: string) => textIn(place, headers, body) ?? ((isWhole = false), ''));
  return isWhole ? text : null;
}
