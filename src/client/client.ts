// The common jobs, each as one typed call.
import { randomUUID } from 'node:crypto';
import * as gql from '../generated/cli/graphql.js';
import { MINUTE } from '../model/duration.js';
import type { Json } from '../model/json/json.js';
import { Payload } from '../model/payload.js';
import { Consumer, type ConsumeOptions, type Handler } from './consumer.js';
import { accepted, SluiceError } from './errors.js';
import { explainEvent, explainIssue, type Explained, type ExplainOptions, type Story } from './explain.js';
import { requestsFor, type EventRequest } from './requests.js';
import { follow, withRetries, type Following, type RetryOptions } from './retry.js';
import { Transport, type Call, type Field, type Operation } from './transport.js';

export interface Receipt {
  accepted: number;
  duplicates: number;
}

export interface SendOptions extends RetryOptions {
  /** Sending the same events with the same key stores nothing twice, even from another process. */
  idempotencyKey?: string;
  /** For a GitHub source, the kind of webhook, such as `issue_comment`. */
  githubEvent?: string;
}

export interface Resuming extends Following {
  /** The cursor of the last entry that was handled. By default, the newest when iterating begins. */
  after?: string;
}

export type ActivityEntry = Field<gql.ActivitySubscription>;
export type ActivityChoice = Partial<Omit<gql.ActivitySubscriptionVariables, 'after'>>;
export type EventSearch = Partial<gql.SearchEventsQueryVariables>;
export type ConfigInput = Omit<gql.ApplyConfigInput, 'plan'>;
export type Change = gql.ChangeFragment & { backtest?: gql.EffectFragment | null };
export interface Plan {
  changes: Change[];
  /** The integrations and blueprints with values that this key may not see, and so cannot compare. */
  notCompared: string[];
}

/** About a minute of waiting for a server that has gone. */
const RETRIES = 16;

export class SluiceClient extends Transport {
  /** Stores events in order. Through an outage it tries again, and that stores nothing twice. */
  async send(source: string, events: object | readonly object[], options: SendOptions = {}): Promise<Receipt> {
    const { idempotencyKey: key = randomUUID(), githubEvent } = options;
    const payloads = [events].flat().map((event) => Payload.of(event as Json));
    const total = { accepted: 0, duplicates: 0 };
    let sent = 0;
    for (const request of requestsFor(payloads, githubEvent, () => (sent++ === 0 ? key : `${key}:${sent}`))) {
      const receipt = await this.ingest(source, request, options);
      total.accepted += receipt.accepted;
      total.duplicates += receipt.duplicates;
    }
    return total;
  }

  /** One of the requests that `send` makes. */
  ingest(source: string, { headers, body }: EventRequest, retrying: RetryOptions = {}): Promise<Receipt> {
    const { retries = RETRIES, signal, onOutage } = retrying;
    const path = `/ingest/${encodeURIComponent(source)}`;
    const post = (): Promise<Receipt> => this.post(path, headers, body, { signal, timeout: 2 * MINUTE });
    return withRetries(post, { retries, signal, onOutage });
  }

  /** A page of events, newest first. It can be short or empty and still have a next one. */
  searchEvents(search: EventSearch = {}, call?: Call): Promise<Field<gql.SearchEventsQuery>> {
    const { first = 50, withPayload = false } = search;
    return this.run(gql.SearchEventsDocument, { ...search, first, withPayload }, call);
  }

  /** An event's verdict, and each integration's reason. */
  explain(eventId: string, options: ExplainOptions = {}): Promise<Explained> {
    return explainEvent(this, eventId, options);
  }

  /** The same for an issue's latest events, by its web address or its reference. Null when the text names no issue. */
  explainIssue(issue: string, options: ExplainOptions & { limit?: number } = {}): Promise<Story | null> {
    return explainIssue(this, issue, options);
  }

  /** Tries rules on stored events, and changes nothing. */
  async backtest(
    input: gql.BacktestInput,
    { signal, onProgress }: { signal?: AbortSignal; onProgress?: (report: gql.ReportFragment) => void } = {},
  ): Promise<gql.ReportFragment> {
    for await (const next of this.subscribe(gql.BacktestDocument, { input }, { signal })) {
      const { report } = accepted(next);
      if (report?.done) return report;
      if (report) onProgress?.(report);
    }
    throw new SluiceError('UNAVAILABLE', 'The server ended the backtest before it was done.');
  }

  /** Where the activity log ends now. */
  async latestCursor(call?: Call): Promise<string> {
    return (await this.run(gql.NewestActivityDocument, {}, call)).nodes[0]?.cursor ?? '0';
  }

  /** The activity log as it is written, with no gap and no repeat through an outage. */
  followActivity({
    after,
    signal,
    onOpen,
    onOutage,
    ...choice
  }: ActivityChoice & Resuming = {}): AsyncGenerator<ActivityEntry> {
    return this.resume(gql.ActivityDocument, { withPayload: false, ...choice }, { after, signal, onOpen, onOutage });
  }

  /** As `followActivity`, for a subscription of your own that takes `$after` and selects `cursor`. */
  async *resume<
    Result = { activity: { cursor: string } & Record<string, unknown> },
    Variables = Record<string, unknown>,
  >(
    operation: Operation<Result, Variables>,
    variables: NoInfer<Omit<Variables, 'after'>>,
    options: Resuming = {},
  ): AsyncGenerator<Field<Result>> {
    // Starting from a cursor, even an outage before the first entry leaves no gap.
    let after = options.after ?? (await this.latestCursor({ signal: options.signal }));
    for await (const entry of follow(
      (call) => this.subscribe(operation, { ...variables, after } as Variables, call),
      options,
    )) {
      if (options.signal?.aborted) return;
      const { cursor } = entry as { cursor?: string };
      if (cursor === undefined) throw new TypeError('To be resumed, a subscription must select `cursor`.');
      after = cursor;
      yield entry;
    }
  }

  /** Hands each delivery of a pull integration to `handler`, keeps its time from running out, and reports its run. */
  consume(integration: string, handler: Handler, options: ConsumeOptions = {}): Promise<void> {
    return new Consumer(this, handler, options).run(integration);
  }

  /** Ends a run that `consume` does not look after. It is safe to repeat. */
  async reportRun(input: gql.ReportRunInput, call?: Call): Promise<void> {
    accepted(await this.run(gql.ReportRunDocument, { input }, call));
  }

  /** A page of deliveries, newest first. */
  deliveries(choice: gql.DeliveriesQueryVariables = {}, call?: Call): Promise<Field<gql.DeliveriesQuery>> {
    return this.run(gql.DeliveriesDocument, choice, call);
  }

  /** Gives the number of deliveries, as `retryDeliveries` and `discardDeliveries` do. */
  async releaseDeliveries(input: gql.DeliverySelectionInput, call?: Call): Promise<number> {
    return accepted(await this.run(gql.ReleaseDeliveriesDocument, { input }, call)).count;
  }

  async retryDeliveries(input: gql.DeliverySelectionInput, call?: Call): Promise<number> {
    return accepted(await this.run(gql.RetryDeliveriesDocument, { input }, call)).count;
  }

  async discardDeliveries(input: gql.DeliverySelectionInput, call?: Call): Promise<number> {
    return accepted(await this.run(gql.DiscardDeliveriesDocument, { input }, call)).count;
  }

  /** What `apply` would change. With `backtestSince`, each change is tried on the events from that time on. */
  async plan(input: ConfigInput, options: Call & { backtestSince?: string } = {}): Promise<Plan> {
    const { backtestSince: since } = options;
    const variables = { input, backtest: since !== undefined, since };
    const { changes, notCompared } = accepted(await this.run(gql.PlanConfigDocument, variables, options));
    return { changes, notCompared };
  }

  async apply(input: ConfigInput, call?: Call): Promise<Change[]> {
    return accepted(await this.run(gql.ApplyConfigDocument, { input }, call)).changes;
  }
}
