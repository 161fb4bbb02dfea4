// Whether a call comes straight from a person's device, and from which address.
import type { IncomingHttpHeaders } from 'node:http';
import type { IncomingEvent } from '../../model/event.js';
import { valueAt } from '../../model/json/json.js';
import { pageOrigin } from './origins.js';

/** What is kept of a request that waits to be read. A browser may be gone by then, and its socket's address with it. */
export interface Caller {
  headers: IncomingHttpHeaders;
  address: string | undefined;
}

export type IsProxy = (address: string) => boolean;

/** Some proxies add the port. */
const WITH_PORT = /^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/;

/** Each proxy adds the address that called it to the end. Whatever lies before the last trusted one may be made up. */
function senderAddress({ headers, address }: Caller, isProxy: IsProxy): string | undefined {
  const hops = String(headers['x-forwarded-for'] ?? '').split(',');
  while (address && isProxy(address)) address = hops.pop()?.trim().replace(WITH_PORT, '$1$2');
  return address;
}

/** A browser names its page's origin in every POST. A server does not, and its address says nothing of the person. */
export function noteDevice(events: readonly IncomingEvent[], caller: Caller, isProxy: IsProxy): void {
  const [origin, userAgent] = [pageOrigin(caller.headers), caller.headers['user-agent']];
  const direct = origin ? events : events.filter(({ payload }) => valueAt(payload.value, 'context', 'direct') === true);
  const device = direct.length > 0 ? { ip: senderAddress(caller, isProxy), userAgent } : undefined;
  for (const event of direct) event.device = device;
}
