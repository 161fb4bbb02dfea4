// What the two job queues share. Neither deduplicates, keeps order by issue or logs verdicts, all of which Sluice does.
import { createHmac } from 'node:crypto';
import { Pool } from 'undici';

export interface Body {
  sender?: { login: string };
  issue?: { comments: number };
  traits?: { email: string };
  properties?: { revenue: number };
}

export const CONCURRENCY = Number(process.env.CONCURRENCY);
/** How many events go out in one request. Each event is a job of its own either way. */
export const EVENTS_EACH = Number(process.env.EVENTS_EACH);
/** How many jobs a worker fetches at once. */
export const FETCHED = EVENTS_EACH === 1 ? 500 : 2000;
let receiver: Pool | undefined;
const key = Buffer.from(process.env.SIGNING_KEY!.replace('whsec_', ''), 'base64');

/** The workloads' filters, written by hand, which is the cheapest that a filter can be. */
export function isWanted({ sender, issue, traits, properties }: Body): boolean {
  if (issue) return !sender!.login.endsWith('[bot]') && issue.comments >= 30;
  return !traits!.email.endsWith('@test.example') && properties!.revenue >= 30;
}

/** POSTs over a keep-alive pool, signed as Standard Webhooks specifies. */
export async function post(id: string, payload: Body | { events: Body[] } | string): Promise<void> {
  const body = Buffer.from(typeof payload === 'string' ? payload : JSON.stringify(payload));
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
  receiver ??= new Pool(process.env.RECEIVER_URL!, { connections: CONCURRENCY });
  const response = await receiver.request({ method: 'POST', path: '/', headers, body });
  await response.body.dump();
  if (response.statusCode >= 300) throw new Error(`The receiver answered ${response.statusCode}.`);
}

/** Requests that arrive during one bulk insert share the next. Each is answered only after its commit. */
export function groupCommit(insert: (bodies: Body[]) => Promise<unknown>): (body: Body | Body[]) => Promise<void> {
  let waiting: (Body | Body[])[] = [];
  let committed = Promise.resolve();
  return (body) => {
    if (waiting.push(body) === 1) {
      committed = committed.then(async () => {
        await new Promise(setImmediate);
        const bodies = waiting.flat();
        waiting = [];
        await insert(bodies);
      });
    }
    return committed;
  };
}
