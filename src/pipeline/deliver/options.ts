import type { IntegrationDefinition, Quota } from '../../model/definitions.js';
import { milliseconds } from '../../model/duration.js';

export interface Window {
  limit: number;
  /** Milliseconds. */
  per: number;
}

/** An integration's delivery options with the defaults filled in. Times are milliseconds. */
export interface Options {
  timeout: number;
  concurrency: number;
  rate: Window | null;
  /** With the default delays, 20 attempts take about a day. */
  attempts: number;
  firstDelay: number;
  maxDelay: number;
  maxAge: number;
  perIssue: Window | null;
  budget: Window | null;
}

/** Slack takes about one message a second. */
const SLACK_RATE: Quota = { limit: 1, per: '1s' };

function windowOf(quota: Quota | undefined): Window | null {
  return quota ? { limit: quota.limit, per: milliseconds(quota.per) } : null;
}

const known = new WeakMap<IntegrationDefinition, Options>();

export function optionsOf(definition: IntegrationDefinition): Options {
  let options = known.get(definition);
  if (options) return options;
  const { destination, guards, delivery = {} } = definition;
  const type = destination?.type ?? 'pull';
  options = {
    timeout: milliseconds(delivery.timeout ?? (type === 'pull' ? '5m' : '30s')),
    concurrency: delivery.concurrency ?? (type === 'slack' ? 1 : 16),
    rate: windowOf(delivery.rate ?? (type === 'slack' ? SLACK_RATE : undefined)),
    attempts: delivery.retry?.attempts ?? 20,
    firstDelay: milliseconds(delivery.retry?.firstDelay ?? '1s'),
    maxDelay: milliseconds(delivery.retry?.maxDelay ?? '4h'),
    maxAge: delivery.maxAge ? milliseconds(delivery.maxAge) : Infinity,
    perIssue: windowOf(guards.perIssue),
    budget: windowOf(guards.budget),
  };
  known.set(definition, options);
  return options;
}

/** The wait after this many failures. Jitter keeps deliveries that failed together from returning together. */
export function backoff({ firstDelay, maxDelay }: Options, failures: number): number {
  return Math.min(firstDelay * 2 ** Math.max(0, failures - 1), maxDelay) * (0.8 + 0.4 * Math.random());
}
