import { defaultsShape } from '../../config/blueprints/defaultsSchema.js';
import { DESTINATION_KINDS, destinationOf } from '../../kinds/destinations/index.js';
import { GUARD_KINDS } from '../../kinds/guards/index.js';
import type { Kind } from '../../kinds/kind.js';
import type { KnownProvider, Recognised, Sender, Service, SourceKind } from '../../kinds/sources/contract.js';
import { senderOf, SOURCE_KINDS, sourceKind } from '../../kinds/sources/index.js';
import { stepKindsIn } from '../../kinds/steps/stepList.js';
import { formOf } from '../../schema/form.js';
import { SourceType } from '../sources/source.js';
import { builder } from '../support/builder.js';
import { SourceRef } from '../support/refs.js';
import { FormFieldRef } from './formField.js';

const KindRef = builder.interfaceRef<Kind<unknown>>('Kind').implement({
  description: 'A kind of source, destination, step or guard.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'As it is written in a configuration.' }),
    title: t.exposeString('title', { description: 'What people call it.' }),
    about: t.exposeString('about', { description: 'What it does, in one sentence.' }),
    example: t.expose('example', { type: 'JSON', nullable: true, description: 'Settings to start from.' }),
    form: t.field({ type: FormFieldRef, description: 'Its settings.', resolve: (k) => formOf(k.name, k.schema) }),
  }),
});

const PartKindRef = builder.objectRef<Kind<unknown>>('PartKind').implement({
  description: 'A kind of destination, step or guard.',
  interfaces: [KindRef],
});

const ServiceRef = builder.objectRef<Service>('SourceService').implement({
  description: 'How to set up a source whose service is polled and sends webhooks.',
  fields: (t) => ({
    pollSetting: t.exposeString('pollSetting', { description: 'Without this setting, there is nothing to poll.' }),
    exampleAddress: t.string({ description: 'For `readSourceAddress`.', resolve: (s) => s.setup.exampleAddress }),
    tokenAdvice: t.string({ description: 'Which credential it needs.', resolve: (s) => s.setup.tokenAdvice }),
    webhookAdvice: t.string({ description: 'Where to add the webhook.', resolve: (s) => s.setup.webhookAdvice }),
  }),
});

const SenderRef = builder.objectRef<Sender>('WebhookSender').implement({
  description: 'Who signs the webhooks of a source that is not polled.',
  fields: (t) => ({
    title: t.exposeString('title', { description: 'What people call it.' }),
    advice: t.exposeString('advice', { description: 'Where to add the webhook, and what to paste there.' }),
    givesSecret: t.exposeBoolean('givesSecret', {
      description: "Whether it makes the secret, which must then be the source's `signingSecret`.",
    }),
  }),
});

const ProviderRef = builder.objectRef<KnownProvider>('WebhookProvider').implement({
  description: 'A service whose webhooks a kind of source knows.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'As it is written in a configuration.' }),
    title: t.exposeString('title', { description: 'What people call it.' }),
    configuration: t.expose('configuration', { type: 'JSON', description: 'The settings of a source for it.' }),
  }),
});

const SourceKindRef = builder.objectRef<SourceKind>('SourceKind').implement({
  description: 'A kind of source. Its form is that of `configuration`.',
  interfaces: [KindRef],
  fields: (t) => ({
    sourceType: t.field({ type: SourceType, description: 'Its name in this API.', resolve: (k) => k.name }),
    takesRequests: t.boolean({
      description: 'Whether events can be sent to its address.',
      resolve: (kind) => !kind.eventOfNotice,
    }),
    readsBroker: t.boolean({
      description: 'Whether it takes its events from a broker, which `testConnection` can try.',
      resolve: (kind) => kind.consume !== undefined,
    }),
    providers: t.field({
      type: [ProviderRef],
      description: 'The services whose webhooks it knows.',
      resolve: (kind) => kind.providers ?? [],
    }),
    service: t.expose('service', { type: ServiceRef, nullable: true, description: 'Null if it is never polled.' }),
  }),
});

const KindsRef = builder.objectRef<object>('Kinds').implement({
  description: 'What can be configured.',
  fields: (t) => {
    const family = (description: string, kinds: readonly Kind<unknown>[]) =>
      t.field({ type: [PartKindRef], description, resolve: () => kinds });
    return {
      sources: t.field({ type: [SourceKindRef], description: 'The kinds of source.', resolve: () => SOURCE_KINDS }),
      enrichments: family("The steps of a source's `enrich`.", stepKindsIn('enrich')),
      steps: family("The steps of an integration's `steps`.", stepKindsIn('steps')),
      guards: family('The guards, in the order in which a delivery meets them.', GUARD_KINDS),
      approvingGuards: t.stringList({
        description: 'The names of the guards whose holds ask a person for approval.',
        resolve: () => GUARD_KINDS.filter((kind) => kind.asksForApproval).map(({ name }) => name),
      }),
      destinations: family('The kinds of destination.', DESTINATION_KINDS),
      defaultDestination: t.string({
        description: 'The kind of an integration that names no destination.',
        resolve: () => destinationOf({}).kind.name,
      }),
      delivery: t.field({
        type: FormFieldRef,
        description: "An integration's `delivery`.",
        resolve: () => formOf('delivery', defaultsShape.delivery),
      }),
    };
  },
});

const RecognisedRef = builder.objectRef<Recognised>('SourceAddress').implement({
  description: 'What an address says about a source.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'A name for the source.' }),
    configuration: t.expose('configuration', { type: 'JSON', description: 'Its settings.' }),
  }),
});

builder.objectFields(SourceRef, (t) => ({
  watches: t.string({
    description: 'The repositories or projects that its settings name. Empty for none.',
    resolve: ({ definition }) =>
      sourceKind(definition.type).service?.setup.watched(definition.configuration as never) ?? '',
  }),
  sender: t.field({
    type: SenderRef,
    nullable: true,
    description: 'Null unless its settings name a provider or describe a signature.',
    resolve: ({ definition }) => senderOf(definition),
  }),
}));

builder.queryFields((t) => ({
  kinds: t.field({ type: KindsRef, description: 'Every kind, with the form of its settings.', resolve: () => ({}) }),
  readSourceAddress: t.field({
    type: RecognisedRef,
    nullable: true,
    description:
      "Reads a source's settings from the address of one of its pages, without fetching it. Null if it cannot.",
    args: {
      sourceType: t.arg({ type: SourceType, required: true, description: 'The kind of source.' }),
      address: t.arg.string({ required: true, description: 'As people copy it. Up to 2,000 characters.' }),
    },
    resolve: (_, { sourceType, address }) =>
      address.length > 2000 ? null : sourceKind(sourceType).service?.setup.readAddress(address),
  }),
}));
