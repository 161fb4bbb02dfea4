import type { SourceConnection, SourceFilters } from '../../model/definitions.js';
import type { IncomingEvent } from '../../model/event.js';
import { kindNamed } from '../kind.js';
import { activity } from './activity/kind.js';
import { UNREADABLE_RULE } from './consuming.js';
import type { BrokerKind, OpenIntake, Receiver, Sender, Service, SourceKind } from './contract.js';
import { github } from './github/kind.js';
import { http } from './http/kind.js';
import { jira } from './jira/kind.js';
import { kafka } from './kafka/kind.js';
import { nats } from './nats/kind.js';

function readAsHttp(kind: BrokerKind): SourceKind {
  const { receive, open } = http as SourceKind;
  return { summarize: (eventType) => eventType, receive, open, defaultRules: [UNREADABLE_RULE], ...kind };
}

export const SOURCE_KINDS: readonly SourceKind[] = [github, jira, http, readAsHttp(kafka), readAsHttp(nats), activity];

export function sourceKind(name: string): SourceKind {
  return kindNamed(SOURCE_KINDS, name);
}

/** For a kind that is known to have one. */
export function serviceOf(type: string): Service {
  const { service } = sourceKind(type);
  if (!service) throw new RangeError(`A source of the kind "${type}" has no service.`);
  return service;
}

/** To begin a sentence with. */
export function aSourceOf(type: string): string {
  return `${/^(?:[aeiou]|ht)/.test(type) ? 'An' : 'A'} ${type} source`;
}

export function senderOf({ type, configuration }: SourceConnection): Sender | undefined {
  return sourceKind(type).senderOf?.(configuration);
}

/** Whether its sender can be given the secret that was made with the source. */
export function offersOwnSecret(source: SourceConnection): boolean {
  return sourceKind(source.type).service !== undefined || senderOf(source)?.givesSecret === false;
}

export function defaultFilters(type: string, configuration: object = {}): SourceFilters {
  const rules = [...sourceKind(type).defaultRules, ...(senderOf({ type, configuration })?.rules ?? [])];
  return { include: [], exclude: rules.map((rule) => ({ ...rule })) };
}

/** Reads what reaches a source in no service's own form, such as a reply, and calls that have yet to name a source. */
export const PLAIN_KIND: SourceKind & { open: OpenIntake } = http;
const NO_SETTINGS = {};

interface PlainReader {
  receive: Receiver;
  open: OpenIntake;
  configuration: object;
}

/** How a source reads such events: by its own settings where it is open to them. */
export function plainReader({ type, configuration }: SourceConnection): PlainReader {
  const { receive, open } = sourceKind(type);
  if (open) return { receive, open, configuration };
  return { receive: PLAIN_KIND.receive, open: PLAIN_KIND.open, configuration: NO_SETTINGS };
}

/** An event that another source passes on. What this one's settings pick takes the place of what it brings. */
export function chainedEvent({ type, configuration }: SourceConnection, event: IncomingEvent): IncomingEvent {
  const { open } = sourceKind(type);
  if (!open) return event;
  const { eventType } = open.picked(event.payload, configuration);
  return {
    ...event,
    // A CloudEvent has its own type, as it does when it is posted.
    eventType: (event.attributes?.type ? null : eventType) ?? event.eventType,
    describe(stored) {
      const brought = event.describe(stored);
      return { ...brought, issueRef: open.pickedRef(stored, configuration) ?? brought.issueRef };
    },
  };
}
