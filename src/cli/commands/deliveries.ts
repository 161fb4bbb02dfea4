import {
  DeliveriesDocument,
  DeliveryDocument,
  DiscardDeliveriesDocument,
  ReleaseDeliveriesDocument,
  RetryDeliveriesDocument,
  type DeliverySelectionInput,
  type DeliveryStatus,
} from '../../generated/cli/graphql.js';
import { accepted, Api, found } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { counted, moment, print, printJson, report, type JsonOption } from '../terminal/output.js';
import { printFields, printTable } from '../terminal/table.js';

interface Choice extends JsonOption {
  integration?: string;
  status?: string[];
}

function narrowing({ integration, status }: Choice): Omit<DeliverySelectionInput, 'ids'> {
  return { integrationId: integration, statuses: status?.map((name) => name.toUpperCase() as DeliveryStatus) };
}

export async function listDeliveries(options: Choice & { limit: number }): Promise<void> {
  const api = new Api();
  const deliveries = await api.list(
    (page) => api.run(DeliveriesDocument, { ...page, ...narrowing(options) }),
    options.limit,
  );
  const rows = deliveries.map(({ id, integration, status, attemptCount, createdAt, event, issueRef, reason }) => ({
    id,
    integration: integration.name,
    status: status.toLowerCase(),
    attempts: attemptCount,
    created: moment(createdAt),
    event: event && `${event.id} ${event.eventType}`,
    issue: issueRef,
    reason,
  }));
  report(options, deliveries, () => printTable(rows, 'No deliveries.'));
}

export async function showDelivery(id: string, options: JsonOption): Promise<void> {
  const delivery = found(await new Api().run(DeliveryDocument, { id }), 'delivery', id);
  report(options, delivery, () => {
    printFields({
      Delivery: delivery.id,
      Integration: delivery.integration.name,
      Status: delivery.status.toLowerCase(),
      Reason: delivery.reason,
      Issue: delivery.issueRef,
      Events: delivery.events.map((event) => event.id).join(', '),
      'Message id': delivery.messageId,
      Created: moment(delivery.createdAt),
      'Next attempt': moment(delivery.nextAttemptAt),
    });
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
  });
}

function acting(
  operation: typeof ReleaseDeliveriesDocument,
  done: string,
): (ids: string[], options: Choice) => Promise<void> {
  return async (ids, options) => {
    if (ids.length > 0 === (options.integration !== undefined))
      throw new Failure(EXIT.usage, 'Name deliveries by id, or all of an integration with --integration.');
    const input = { ...narrowing(options), ids: ids.length > 0 ? ids : undefined };
    const { count } = accepted(await new Api().run(operation, { input }));
    report(options, { count }, () => print(`${done} ${counted(count, 'delivery', 'deliveries')}.`));
  };
}

export const releaseDeliveries = acting(ReleaseDeliveriesDocument, 'Released');
export const retryDeliveries = acting(RetryDeliveriesDocument, 'Retried');
export const discardDeliveries = acting(DiscardDeliveriesDocument, 'Discarded');
