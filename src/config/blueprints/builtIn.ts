import { InputError } from '../../model/errors.js';
import type { JsonObject } from '../../model/json/json.js';
import { aiAgent } from './aiAgent.js';
import { braze } from './braze.js';
import { all, any, optional, required, type BuiltInBlueprint } from './contract.js';
import type { Defaults } from './defaults.js';
import { githubActions } from './githubActions.js';

function chatNotifications(name: string, type: string, title: string): BuiltInBlueprint {
  return {
    name,
    description: `Posts a message to a ${title} channel for each event.`,
    parameters: [
      required('urlSecret', 'secret', "The stored secret that holds the incoming webhook's address."),
      optional('eventTypes', 'list', 'Globs for the event types to post. Left out: every type.', []),
      optional('text', 'template', 'A Go template for the message. Left out: the summary and a link.'),
    ],
    expand({ eventTypes, ...destination }: { urlSecret: string; eventTypes: string[]; text?: string }) {
      const types = eventTypes.map((value) => ({ field: '$type', operator: 'glob', value }));
      return { ...(types.length > 0 && { filters: any(...types) }), destination: { type, ...destination } };
    },
  };
}

const alerts: BuiltInBlueprint = {
  name: 'alerts',
  description: "Posts an activity source's troubles, and their ends, to Slack or a webhook.",
  parameters: [
    optional('urlSecret', 'secret', "The stored secret that holds the address of Slack's incoming webhook."),
    optional('url', 'text', 'The address of a webhook, in place of urlSecret.'),
  ],
  expand({ urlSecret, url }: { urlSecret?: string; url?: string }) {
    if (urlSecret && url) throw new InputError('Give either urlSecret, for Slack, or url.', ['parameters', 'url']);
    const isType = (value: string): JsonObject => ({ field: '$type', operator: 'equals', value });
    const always = [
      'budget-exhausted',
      'destination-down',
      'destination-recovered',
      'poll-failed',
      'poll-recovered',
      'source-silent',
      'delivery-failed',
      'ingest-refused',
    ];
    return {
      // One trouble gives one alert: a spent budget is not also low, and its holds are no news.
      filters: any(
        { field: '$type', operator: 'in', value: always },
        all(isType('budget-low'), { field: 'exhausted', operator: 'equals', value: false }),
        all(isType('delivery-held'), { field: 'needsRelease', operator: 'equals', value: true }),
      ),
      ...(urlSecret && { destination: { type: 'slack', urlSecret } }),
      ...(url && { destination: { type: 'webhook', url } }),
    };
  },
};

const marketingConsent: BuiltInBlueprint = {
  name: 'marketing-consent',
  description: 'Sends only events that have an email address, and purchases only for people who opted in.',
  parameters: [
    optional('emailField', 'field', 'Events without this field are dropped.', 'traits.email'),
    optional('consentField', 'field', 'The field that is true for people who opted in.', 'traits.opted_in_marketing'),
    optional('eventTypes', 'list', 'The event types that need consent.', ['Purchase']),
    optional('allEvents', 'boolean', 'Whether every event type needs consent.', false),
  ],
  expand(answers: { emailField: string; consentField: string; eventTypes: string[]; allEvents: boolean }) {
    const hasEmail = { field: answers.emailField, operator: 'is_set' };
    const optedIn = { field: answers.consentField, operator: 'equals', value: true };
    if (answers.allEvents) return { filters: all(hasEmail, optedIn) };
    return {
      filters: all(hasEmail),
      event_filters: Object.fromEntries(answers.eventTypes.map((type) => [type, all(optedIn)])),
    };
  },
};

export const BUILT_IN_BLUEPRINTS: ReadonlyMap<string, BuiltInBlueprint> = new Map(
  [
    aiAgent,
    alerts,
    chatNotifications('slack-notifications', 'slack', 'Slack'),
    chatNotifications('discord', 'discord', 'Discord'),
    githubActions,
    marketingConsent,
    braze,
  ].map((blueprint) => [blueprint.name, blueprint]),
);

/** Parameters that were checked when they were stored, with their defaults filled in. */
export function answersTo({ parameters }: BuiltInBlueprint, given: JsonObject = {}): JsonObject {
  const answers = parameters.map(({ name, default: fallback }) => [name, given[name] ?? fallback]);
  return Object.fromEntries(answers.filter(([, answer]) => answer !== undefined)) as JsonObject;
}

export function expandBuiltIn(name: string | undefined, parameters?: JsonObject): Defaults | undefined {
  const blueprint = BUILT_IN_BLUEPRINTS.get(name ?? '');
  return blueprint?.expand(answersTo(blueprint, parameters));
}
