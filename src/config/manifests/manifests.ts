// Knative manifests as Sluice's own definitions. A Filter or Transform becomes a blueprint that its subscriptions
// follow, which lets it be applied on its own, before them or after.
import { z } from 'zod';
import type { BlueprintDefinition, SourceDefinition } from '../../model/definitions.js';
import { InputError, type Path } from '../../model/errors.js';
import { valueAt, type Json, type JsonObject } from '../../model/json/json.js';
import { quoted } from '../../schema/problems.js';
import { mapping, validate } from '../../schema/validate.js';
import { slug, text } from '../../schema/values.js';
import { parseSource } from '../definitions/source.js';
import { isFunctionKind, readFunction, type FunctionKind } from './functionManifest.js';
import { knativeDelivery } from './knativeDelivery.js';

export const MANIFEST_KINDS = ['Filter', 'Transform', 'Channel', 'Subscription', 'Service'] as const;

/** What a cluster adds to `metadata` and `status` means nothing here, and is let through. */
function manifestOf<Spec>(spec: z.ZodType<Spec>) {
  return mapping({
    apiVersion: z.string().optional(),
    kind: z.string(),
    metadata: z.looseObject({ name: slug }),
    spec,
    status: z.unknown().optional(),
  });
}

const referenceKeys = { apiVersion: z.string().optional(), namespace: z.string().optional(), name: slug };
const channel = mapping({
  ...referenceKeys,
  kind: z
    .string()
    .regex(/Channel$/, 'Expected "Channel".')
    .optional(),
});

export const anyManifest = manifestOf(z.unknown().optional());
export const subscriptionManifest = manifestOf(
  mapping({
    channel,
    subscriber: mapping({
      ref: mapping({ ...referenceKeys, kind: z.enum(['Filter', 'Transform', 'Service']) }).optional(),
      uri: text.optional(),
      dnsName: text.optional(),
    }).optional(),
    reply: mapping({ channel: channel.optional(), ref: channel.optional() }).optional(),
    delivery: knativeDelivery.optional(),
  }),
);

export function manifestName(manifest: Json, path: Path): string {
  return validate(anyManifest, manifest, path).metadata.name;
}

/** A Filter and a Transform may have the same name. */
export function functionBlueprintName(kind: FunctionKind, name: string): string {
  return `${kind.toLowerCase()}.${name}`;
}

export function functionBlueprint(kind: FunctionKind, manifest: Json, path: Path): BlueprintDefinition {
  const { name, steps } = readFunction(manifest, path);
  const blueprintName = validate(slug, functionBlueprintName(kind, name), [...path, 'metadata', 'name']);
  return { name: blueprintName, description: `The ${kind} manifest ${name}.`, defaults: { steps } };
}

export function channelSource(name: string): SourceDefinition {
  return parseSource({ name, type: 'http', filters: { include: [], exclude: [] } });
}

export function declaredChannel(manifest: Json, path: Path): SourceDefinition {
  if (valueAt(manifest, 'spec', 'delivery') == null) return channelSource(manifestName(manifest, path));
  const message = 'A channel has no delivery options here. Give them to each of its Subscriptions.';
  throw new InputError(message, [...path, 'spec', 'delivery']);
}

export function serviceAddress(manifest: Json): string | undefined {
  const places = [
    ['spec', 'url'],
    ['status', 'address', 'url'],
    ['status', 'url'],
  ];
  return places.map((keys) => valueAt(manifest, ...keys)).find((address) => typeof address === 'string');
}

export interface Subscribers {
  blueprints: Map<string, BlueprintDefinition>;
  /** The addresses of the `Service` documents in the same text. */
  services: Map<string, string | undefined>;
}

/** The integration that a subscription stands for, as input to `parseIntegration`. */
export function subscriptionInput(manifest: Json, { blueprints, services }: Subscribers, path: Path): JsonObject {
  const { metadata, spec } = validate(subscriptionManifest, manifest, path);
  const base = { name: metadata.name, sources: [spec.channel.name], delivery: (spec.delivery ?? null) as Json };
  const reply = (spec.reply?.channel ?? spec.reply?.ref)?.name;
  const chain: JsonObject = reply === undefined ? {} : { destination: { type: 'source', source: reply } };
  const { ref, dnsName, uri = dnsName?.replace(/^(?!\w+:\/\/)/, 'http://') } = spec.subscriber ?? {};
  const subscriberPath = [...path, 'spec', 'subscriber'];

  if (ref && isFunctionKind(ref.kind)) {
    if (uri !== undefined)
      throw new InputError(`A ${ref.kind} runs inside Sluice, so it has no address.`, subscriberPath);
    const blueprint = functionBlueprintName(ref.kind, ref.name);
    if (blueprints.has(blueprint)) return { ...base, blueprint, follow: true, ...chain };
    const message = `No ${ref.kind} is named ${quoted(ref.name)}. Apply its manifest first, or with this one.`;
    throw new InputError(message, [...subscriberPath, 'ref', 'name']);
  }
  if (!ref && uri === undefined) {
    if (reply !== undefined) return { ...base, ...chain };
    throw new InputError('A subscription needs a subscriber or a reply channel.', subscriberPath);
  }
  const service = ref && services.get(ref.name);
  const url = uri !== undefined && URL.canParse(uri, service) ? new URL(uri, service).href : (uri ?? service);
  if (url !== undefined) return { ...base, destination: { type: 'webhook', url, reply: reply ?? null } };
  const advice = 'Give subscriber.uri, or add a Service document with spec.url.';
  throw new InputError(`The Service ${quoted(ref?.name ?? '')} needs an address. ${advice}`, subscriberPath);
}
