import {
  DiscardWebhooksDocument,
  ReleaseWebhooksDocument,
  WaitingWebhooksDocument,
} from '../../generated/cli/graphql.js';
import { accepted, Api } from '../client/api.js';
import { counted, moment, print, report, type JsonOption } from '../terminal/output.js';
import { printTable } from '../terminal/table.js';

export async function listWebhooks(name: string, options: JsonOption & { limit: number }): Promise<void> {
  const api = new Api();
  const webhooks = await api.list((page) => api.run(WaitingWebhooksDocument, { name, ...page }), options.limit);
  const rows = webhooks.map(({ status, receivedAt, issueRef, eventType, message }) => ({
    status: status.toLowerCase(),
    received: moment(receivedAt),
    issue: issueRef,
    type: eventType,
    cause: message,
  }));
  report(options, webhooks, () => printTable(rows, 'No webhooks are waiting.'));
}

export async function releaseWebhooks(name: string, options: JsonOption): Promise<void> {
  const { count } = accepted(await new Api().run(ReleaseWebhooksDocument, { name }));
  report(options, { count }, () => print(`Stored ${counted(count, 'webhook')} without a look-up.`));
}

export async function discardWebhooks(name: string, options: JsonOption): Promise<void> {
  const { count } = accepted(await new Api().run(DiscardWebhooksDocument, { name }));
  report(options, { count }, () => print(`Discarded ${counted(count, 'failed webhook')}.`));
}
