import {
  DeliveryDocument,
  type DeliveriesQuery,
  type DeliverySelectionInput,
  type DeliveryStatus,
} from '../../generated/cli/graphql.js';
import { Api, found } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { counted, inWords, moment, note, print, printJson, report, type JsonOption } from '../terminal/output.js';
import { printFields, printTable } from '../terminal/table.js';

interface Choice extends JsonOption {
  integration?: string;
  status?: string[];
  heldBy?: string;
}

function narrowing({ integration, status, heldBy }: Choice): Omit<DeliverySelectionInput, 'ids'> {
  return { integrationId: integration, statuses: status?.map((name) => name.toUpperCase() as DeliveryStatus), heldBy };
}

type Listed = DeliveriesQuery['deliveries']['nodes'][number];

interface Listing extends Choice {
  limit: number;
  running?: boolean;
}

/** The columns that matter for what was asked. */
function stateCells(delivery: Listed, { running, heldBy }: Listing): Record<string, string | number | undefined> {
  const { status, attemptCount, createdAt, nextAttemptAt, heldUntil, runs } = delivery;
  if (running)
    return {
      status: status === 'DISCARDED' ? 'stopping' : 'running',
      attempt: attemptCount,
      started: moment(runs?.at(-1)?.startedAt),
      deadline: moment(nextAttemptAt),
    };
  if (heldBy) return { created: moment(createdAt), until: holdEnd(heldUntil) };
  return { status: status.toLowerCase(), attempts: attemptCount, created: moment(createdAt) };
}

function holdEnd(heldUntil: string | null | undefined): string {
  return moment(heldUntil) || 'released';
}

export async function listDeliveries(options: Listing): Promise<void> {
  const api = new Api();
  const { running, heldBy, limit } = options;
  const deliveries = await api.list((page) => api.deliveries({ ...page, ...narrowing(options), running }), limit);
  const rows = deliveries.map((delivery) => ({
    id: delivery.id,
    integration: delivery.integration.name,
    ...stateCells(delivery, options),
    event: delivery.event && `${delivery.event.id} ${delivery.event.eventType}`,
    issue: delivery.issueRef,
    reason: delivery.reason,
  }));
  report(options, deliveries, () => {
    printTable(rows, running ? 'Nothing is running.' : 'No deliveries.');
    if (heldBy && rows.length > 0) note('To let one through: sluice deliveries release ID');
  });
}

export async function showDelivery(id: string, options: JsonOption): Promise<void> {
  const delivery = found(await new Api().run(DeliveryDocument, { id }), 'delivery', id);
  report(options, delivery, () => {
    printFields({
      Delivery: delivery.id,
      Integration: delivery.integration.name,
      Status: delivery.status.toLowerCase(),
      Reason: delivery.reason,
      'Held by': delivery.heldBy,
      'Held until': delivery.heldBy && holdEnd(delivery.heldUntil),
      Issue: delivery.issueRef,
      Events: delivery.events.map((event) => event.id).join(', '),
      'Message id': delivery.messageId,
      Created: moment(delivery.createdAt),
      'Next attempt': moment(delivery.nextAttemptAt),
    });
    print('');
    const runs = delivery.runs.map(({ attempt, status, startedAt, endedAt, cost, url, summary }) => ({
      attempt,
      run: inWords(status),
      started: moment(startedAt),
      ended: moment(endedAt),
      cost,
      // In the last column, which is never cut short.
      'link and summary': [url, summary].filter(Boolean).join(' '),
    }));
    printTable(runs, 'No runs.');
    print('');
    const attempts = delivery.attempts.map(({ attempt, at, statusCode, durationMs, summary }) => ({
      attempt,
      at: moment(at),
      status: statusCode,
      ms: durationMs,
      result: summary,
    }));
    printTable(attempts, 'No attempts.');
    print('');
    printJson(delivery.payload);
    const { method, url, body } = delivery.request ?? {};
    if (method) print('', `${method} ${url ?? '(the address in the secret)'}`, body ?? '');
  });
}

function acting(
  action: 'release' | 'retry' | 'discard',
  done: string,
): (ids: string[], options: Choice) => Promise<void> {
  return async (ids, options) => {
    if (ids.length > 0 === (options.integration !== undefined))
      throw new Failure(EXIT.usage, 'Name deliveries by id, or all of an integration with --integration.');
    const input = { ...narrowing(options), ids: ids.length > 0 ? ids : undefined };
    const count = await new Api()[`${action}Deliveries`](input);
    report(options, { count }, () => print(`${done} ${counted(count, 'delivery', 'deliveries')}.`));
  };
}

export const releaseDeliveries = acting('release', 'Released');
export const retryDeliveries = acting('retry', 'Retried');
export const discardDeliveries = acting('discard', 'Discarded');
