// The tools only read: a model that reads strangers' text should not be able to release or change anything.
import * as z from 'zod';
import type { SluiceClient } from '../../client/client.js';
import { found, SluiceError } from '../../client/errors.js';
import type { Explained } from '../../client/explain.js';
import type { Call } from '../../client/transport.js';
import { EventDataDocument, ExportConfigDocument, SourcesDocument } from '../../generated/cli/graphql.js';
import { parseField } from '../../model/json/field.js';
import { valueAt, type Json } from '../../model/json/json.js';
import { time } from '../options.js';

interface Tool {
  description: string;
  inputSchema: z.ZodObject;
  run(api: SluiceClient, input: unknown, call: Call): Promise<unknown>;
}

function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  run: (api: SluiceClient, input: z.output<z.ZodObject<Shape>>, call: Call) => Promise<unknown>,
): Tool {
  return { description, inputSchema: z.strictObject(shape), run };
}

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);
const limit = (usual: number): z.ZodDefault<z.ZodInt> => z.int().min(1).max(50).default(usual);
const moment = text('An age such as 7d, a date, or an ISO time with its zone.');
const page = { limit: limit(20), after: text('The endCursor of the page before.') };
const object = z.record(z.string(), z.unknown());
const condition = object
  .optional()
  .describe(
    'A rule, or a group whose logic is all, any or none, such as {"logic": "any", "rules": [{"field": "user.login", "operator": "equals", "value": "mona"}]}',
  );
const rules = z
  .array(
    z.strictObject({
      type: z.enum(['EVENT_TYPE', 'PAYLOAD', 'BRANCH', 'LABEL', 'CONDITION']),
      pattern: text('A glob.'),
      pointer: text('For PAYLOAD, a JSON Pointer.'),
      condition,
    }),
  )
  .optional();

function period({ since, until }: { since?: string; until?: string }): { since?: string; until?: string } {
  return { since: since && time(since), until: until && time(until) };
}

/** Keeps only the traces of what stopped the event, which leaves room for more events. */
function briefly({ explanation, integrations, ...event }: Explained): object {
  return {
    ...event,
    explanation: explanation?.allowed ? { ...explanation, include: undefined, exclude: undefined } : explanation,
    integrations: integrations.map(({ globalFilter, eventFilter, ...fate }) => ({
      ...fate,
      ...(fate.droppedBy === 'GLOBAL_FILTER' && { globalFilter }),
      ...(fate.droppedBy === 'EVENT_FILTER' && { eventFilter }),
    })),
  };
}

export const TOOLS: Record<string, Tool> = {
  search_events: tool(
    'Finds stored events, newest first. A page may be short or empty and still have a next one.',
    {
      search: text("Words of the summary or type, a reference such as acme/api#42, or an issue's web address."),
      source: text("A source's name."),
      eventTypes: z.array(z.string()).optional(),
      condition,
      since: moment,
      until: moment,
      ...page,
    },
    (api, { source: sourceId, limit: first, ...choice }, call) =>
      api.searchEvents({ ...choice, ...period(choice), sourceId, first }, call),
  ),

  explain: tool(
    "Says why an event, or each of an issue's latest events, did or did not get through: the verdict, each integration's reason, holds and runs. For an issue that was never seen, it says which source should have seen it.",
    {
      subject: z
        .string()
        .describe("An event's id, a reference such as acme/api#42 or OPS-7, or an issue's web address."),
      integration: text('Only this integration, by name.'),
      limit: limit(10),
    },
    async (api, { subject, ...options }, call) => {
      if (/^\d+$/.test(subject)) return briefly(await api.explain(subject, { ...options, ...call }));
      const story = found(await api.explainIssue(subject, { ...options, ...call }), 'event about', subject);
      return { ...story, events: story.events.map(briefly) };
    },
  ),

  get_event: tool(
    "Gives an event's payload, or one field of it.",
    { id: z.string(), field: text('Such as issue.body. Use it to read what a long answer cut.') },
    async (api, { id, field }, call) => {
      const event = found(await api.run(EventDataDocument, { id }, call), 'event', id);
      return field === undefined
        ? event
        : { field, value: valueAt(event.payload as Json, ...parseField(field)) ?? null };
    },
  ),

  list_sources: tool('Lists the sources, with their health.', page, (api, { limit: first, after }, call) =>
    api.run(SourcesDocument, { first, after }, call),
  ),

  list_deliveries: tool(
    'Lists deliveries, newest first, each with the reason for its state.',
    {
      integration: text("An integration's name."),
      statuses: z.array(z.enum(['PENDING', 'HELD', 'DELIVERED', 'FAILED', 'DISCARDED'])).optional(),
      heldBy: text('Only those that this guard holds, such as approval.'),
      running: z.boolean().optional().describe('Only those whose run has not ended.'),
      ...page,
    },
    (api, { integration: integrationId, limit: first, ...choice }, call) =>
      api.deliveries({ ...choice, integrationId, first }, call),
  ),

  backtest: tool(
    'Tries the rules of one source or one integration on stored events, with changes or as they are. It saves nothing.',
    {
      source: text("A source's name."),
      filters: z.strictObject({ include: rules, exclude: rules }).optional().describe('With source: lists to try.'),
      integration: text("An integration's name."),
      changes: object.optional().describe('With integration: filters, eventFilters, steps or guards to try.'),
      since: moment,
      until: moment,
      limit: limit(10).describe('How many newly blocked and newly allowed events to show.'),
    },
    async (api, { source: sourceId, integration: integrationId, limit: first, ...input }, call) => {
      if ((sourceId === undefined) === (integrationId === undefined))
        throw new SluiceError('BAD_USER_INPUT', 'Give either source or integration.');
      return api.backtest({ ...input, ...period(input), sourceId, integrationId, first }, call);
    },
  ),

  get_config: tool('Gives the configuration as YAML, with no secret.', {}, async (api, _, call) => ({
    yaml: await api.run(ExportConfigDocument, {}, call),
  })),

  plan_config: tool(
    'Shows what applying YAML would change, and what each change would have done to stored events. It applies nothing.',
    {
      yaml: z.string().describe('Sources, integrations and blueprints, as get_config gives them.'),
      prune: z.boolean().optional().describe('Also plan to delete what the YAML leaves out.'),
      since: moment.default('7d'),
    },
    async (api, { since, ...input }, call) => ({ ...(await api.plan(input, { ...call, backtestSince: time(since) })) }),
  ),
};
