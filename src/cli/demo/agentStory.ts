// A pretend agent, with real rules and guards: from an issue to a pull request, and on to its spending limit.
import { OffersDocument, SpendingDocument } from '../../generated/cli/graphql.js';
import { found } from '../client/api.js';
import { printLimits } from '../commands/spending.js';
import { print } from '../terminal/output.js';
import { item, text, webhook, type Webhook } from './samples.js';
import type { Session } from './session.js';

const LINK = 'https://github.com/harbour/lighthouse/pull/8';
// There is no GitHub to ask, so trust goes by name, and a second source stands in for `checks: true`.
const CONFIG = `
sources:
  - { name: checks, type: http, configuration: { refPointer: /ref } }
integrations:
  - name: agent
    sources: [demo, checks]
    blueprint: ai-agent
    parameters: { accounts: [harbour-agent], trusted: [mira], wakeOn: [label, checks-failed, changes-requested] }
    guards: { debounce: { quiet: 100ms }, spend: { limit: 10, per: 1d, estimate: 3 } }
    destination: { type: pull }
`;

const labelled = (number: number, title: string): Webhook =>
  webhook('issues', 'labeled', 'mira', { issue: item(number, 'mira', title), label: { name: 'agent-task' } });

export async function showAgent(session: Session, signal: AbortSignal): Promise<void> {
  const { api } = session;
  await api.apply({ yaml: CONFIG });
  const offers = api.subscribe(OffersDocument, { integration: 'agent', window: 1 }, { signal });
  async function work(cost: number, summary: string): Promise<void> {
    const offer = await offers.next();
    if (offer.done) return signal.throwIfAborted();
    await api.reportRun({ deliveryId: offer.value.id, cost, summary, url: LINK });
    await session.printThrough('DELIVERY_SUCCEEDED');
  }
  const pull_request = item(8, 'harbour-agent', 'Turn the lamp off at dawn');
  const changesAsked = (by: string, body: string): Webhook => {
    const review = { ...text(by, body), state: 'changes_requested' };
    return webhook('pull_request_review', 'submitted', by, { pull_request, review });
  };

  print('', 'Now a pretend coding agent, which may spend 10 a day. A label wakes it, and it opens a pull request:', '');
  await session.send(labelled(7, 'The lamp stays on all day'));
  await work(4.2, 'Opened a pull request.');
  await session.send(webhook('pull_request', 'opened', 'harbour-agent', { pull_request }));

  print('', 'Its checks fail, and it is woken with the failures:', '');
  const checks = { failed: [{ name: 'test', url: `${LINK}/checks` }] };
  await session.sendTo('checks', { type: 'pr-checks-failed', ref: 'harbour/lighthouse#8', pull_request, checks });
  await work(1.6, 'Mended the test.');

  print('', "A stranger's review wakes nothing. A trusted reviewer's does:", '');
  await session.send(changesAsked('passer-by', 'Rewrite it all.'));
  await session.send(changesAsked('mira', 'Dawn moves with the season.'));
  await work(2.1, 'Took dawn from the almanac.');

  print('', 'The next run might pass the limit, so it is held until there is room, or a person releases it:', '');
  await session.send(labelled(9, 'Count the passing ships'));
  await session.printThrough('DELIVERY_HELD');
  await offers.return(undefined);
  print('');
  printLimits([found(await api.run(SpendingDocument, { name: 'agent', values: 1, days: 1 }), 'integration', 'agent')]);
}
