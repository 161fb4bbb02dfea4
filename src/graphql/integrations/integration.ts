import { pauseReason } from '../../actions/configure/revisions.js';
import { findResource, publicId, sourcesNamedIn } from '../../actions/lookup.js';
import { expandBuiltIn } from '../../config/blueprints/builtIn.js';
import { withoutBlueprintChecks } from '../../config/blueprints/narrowing.js';
import { viewFor } from '../../config/definitions/masking.js';
import { definitionYaml } from '../../config/yaml/export.js';
import { DESTINATION_KINDS } from '../../kinds/destinations/index.js';
import { GUARD_KINDS } from '../../kinds/guards/index.js';
import { namesOf } from '../../kinds/kind.js';
import { stepNamesIn } from '../../kinds/steps/stepList.js';
import { STATES_BY_STATUS } from '../../model/delivery.js';
import type { Integration } from '../../pipeline/catalog/resources.js';
import { optionsOf } from '../../pipeline/deliver/options.js';
import { commentProblem } from '../../store/tables/comments.js';
import { countDeferredFor } from '../../store/tables/deferrals.js';
import { countDeliveries } from '../../store/tables/deliveries.js';
import { builder } from '../support/builder.js';
import type { Context } from '../support/context.js';
import { connectionOf, pageArgs, pageByName } from '../support/paging.js';
import { IntegrationRef, SourceRef } from '../support/refs.js';

export const ABOUT_INTEGRATION = {
  name: 'A fixed slug.',
  enabled: 'While false it is paused: deliveries are still recorded, and wait.',
  blueprint: 'The blueprint whose defaults it started from.',
  parameters: "The answers to a built-in blueprint's questions.",
  filters:
    "The global filter: a condition that every event must meet. A built-in blueprint's checks are always part of it.",
  eventFilters: 'A condition for each event type, checked after the global filter. Other types pass.',
  steps: `A list of ${stepNamesIn('steps')} steps.`,
  guards: `What bounds its runs: ${namesOf(GUARD_KINDS)}.`,
  group: "Integrations of one group count each other's runs and costs, and never run on one issue at once.",
  feedback: 'Whether each issue gets one comment that says how far its work is.',
  destination: `Where deliveries go: its \`type\` is one of ${namesOf(DESTINATION_KINDS)}. With none, they wait to be pulled.`,
  delivery: '`timeout`, `concurrency`, `rate`, `retry`, `maxAge` and `batch`.',
};

function countWith(status: keyof typeof STATES_BY_STATUS, integrationId: number, { app }: Context): Promise<number> {
  return countDeliveries(app.store.sql, { integrationId, states: STATES_BY_STATUS[status] });
}

const Backlog = builder.objectRef<Integration>('Backlog').implement({
  description: "An integration's deliveries that have not ended well.",
  fields: (t) => ({
    pending: t.int({
      description: 'Waiting to be sent, or to be acknowledged. Events that wait their turn for slow steps count too.',
      // Events first, so that one that becomes a delivery meanwhile is not missed.
      resolve: async ({ id }, _, { api }) =>
        (await countDeferredFor(api.app.store.sql, id)) + (await countWith('pending', id, api)),
    }),
    held: t.int({ description: 'Stopped by a guard.', resolve: ({ id }, _, { api }) => countWith('held', id, api) }),
    failed: t.int({
      description: 'Given up, until someone retries or discards them.',
      resolve: ({ id }, _, { api }) => countWith('failed', id, api),
    }),
  }),
});

IntegrationRef.implement({
  description: 'A consumer of sources: filters, steps, guards and at most one destination.',
  fields: (t) => {
    const part = (key: keyof Integration['definition'], description: string) =>
      t.field({
        type: 'JSON',
        nullable: true,
        description,
        resolve: ({ definition }, _, { api }) => viewFor(api.principal)(definition)[key],
      });
    const ownPart = (key: 'filters' | 'event_filters', description: string) =>
      t.field({ type: 'JSON', nullable: true, description, resolve: (i) => withoutBlueprintChecks(i.definition)[key] });
    return {
      id: t.id({ description: 'Wherever this id is asked for, the name does as well.', resolve: publicId }),
      name: t.exposeString('name', { description: ABOUT_INTEGRATION.name }),
      enabled: t.boolean({ description: ABOUT_INTEGRATION.enabled, resolve: (i) => i.definition.enabled }),
      pauseReason: t.string({
        nullable: true,
        description: 'Who paused it, or why Sluice did. Null while it is enabled.',
        resolve: (i, _, { api }) => pauseReason(api.app, i),
      }),
      deleted: t.exposeBoolean('deleted', {
        description: 'A deleted integration is reached only through its old deliveries.',
      }),
      sources: t.field({
        type: [SourceRef],
        description: 'The sources whose allowed events it takes.',
        resolve: ({ definition }, _, { api }) => api.counted(sourcesNamedIn(api.app, definition.sources)),
      }),
      blueprint: t.string({
        nullable: true,
        description: ABOUT_INTEGRATION.blueprint,
        resolve: (i) => i.definition.blueprint,
      }),
      parameters: part('parameters', ABOUT_INTEGRATION.parameters),
      filters: part('filters', ABOUT_INTEGRATION.filters),
      eventFilters: part('event_filters', ABOUT_INTEGRATION.eventFilters),
      ownFilters: ownPart('filters', "`filters` without a built-in blueprint's checks."),
      ownEventFilters: ownPart('event_filters', "`eventFilters` without a built-in blueprint's checks."),
      blueprintDefaults: t.field({
        type: 'JSON',
        nullable: true,
        description: 'What its blueprint supplies, in the spelling of configuration files.',
        resolve: ({ definition }, _, { api }) =>
          viewFor(api.principal)(definition).copied ?? expandBuiltIn(definition.blueprint, definition.parameters),
      }),
      steps: part('steps', ABOUT_INTEGRATION.steps),
      guards: part('guards', ABOUT_INTEGRATION.guards),
      group: t.string({ nullable: true, description: ABOUT_INTEGRATION.group, resolve: (i) => i.definition.group }),
      feedback: t.boolean({ description: ABOUT_INTEGRATION.feedback, resolve: (i) => i.definition.feedback ?? false }),
      feedbackProblem: t.string({
        nullable: true,
        description: 'Why one of its sources could not write a comment, and what to fix. Null when all is well.',
        resolve: ({ definition: { feedback, sources } }, _, { api: { app } }) =>
          feedback
            ? commentProblem(
                app.store.sql,
                sourcesNamedIn(app, sources).map(({ id }) => id),
              )
            : null,
      }),
      destination: part(
        'destination',
        `${ABOUT_INTEGRATION.destination} Only an admin key sees query and header values.`,
      ),
      isPulled: t.boolean({
        description: 'Whether its deliveries wait for a consumer to take them.',
        resolve: ({ definition }) => optionsOf(definition).isPulled,
      }),
      delivery: part('delivery', ABOUT_INTEGRATION.delivery),
      yaml: t.string({
        description: 'All of it, as YAML.',
        resolve: (i, _, { api }) => definitionYaml(viewFor(api.principal)(i.definition)),
      }),
      backlog: t.field({
        type: Backlog,
        description: 'How many deliveries wait, are held or have failed.',
        resolve: (i) => i,
      }),
    };
  },
});

builder.queryFields((t) => ({
  integrations: t.field({
    type: connectionOf(IntegrationRef),
    description: 'Every integration, by name.',
    args: pageArgs,
    resolve: (_, args, { api }) => pageByName(api, args, api.app.catalog.integrations.all()),
  }),
  integration: t.field({
    type: IntegrationRef,
    nullable: true,
    description: 'One integration.',
    args: { id: t.arg.id({ required: true, description: 'Its id or its name.' }) },
    resolve: (_, { id }, { api }) => {
      const integration = findResource(api.app.catalog.integrations, id);
      return integration?.deleted ? null : integration;
    },
  }),
}));
