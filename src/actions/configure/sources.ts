import { isSame } from '../../config/blueprints/defaults.js';
import { parseSource } from '../../config/definitions/source.js';
import { offersOwnSecret, senderOf } from '../../kinds/sources/index.js';
import type { SourceDefinition } from '../../model/definitions.js';
import { DAY } from '../../model/duration.js';
import { InputError, refuse } from '../../model/errors.js';
import { configure, newOwnSecret } from '../../pipeline/catalog/configure.js';
import type { Source } from '../../pipeline/catalog/resources.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import type { Services } from '../../pipeline/services.js';
import { requireSource } from '../lookup.js';
import { editResource } from './editResource.js';
import { lacksCredential } from './lacksCredential.js';
import { patched, switched, type Editor, type Patch } from './patch.js';
import { checkReferences, checkSettings, refuseIfTaken, refuseIfUsed, usersOfSource } from './references.js';
import { refusedByService } from './refusedByService.js';

async function checkSource(services: Pipeline, definition: SourceDefinition, stored?: SourceDefinition): Promise<void> {
  checkSettings(definition, stored);
  refuse(lacksCredential(services, definition, stored));
  checkReferences(services.catalog, definition);
  refuse(await refusedByService(services, definition, stored));
}

export async function createSource(services: Pipeline, editor: Editor, input: Patch): Promise<Source> {
  const definition = parseSource(patched({}, input));
  const { name } = definition;
  await configure(services, editor, async () => {
    refuseIfTaken(services.catalog.sources.named(name), 'an event source', name);
    await checkSource(services, definition);
    return { edits: [{ kind: 'source', name, definition }] };
  });
  return requireSource(services, name, true);
}

/** A source that changes its provider keeps its rules, and must not lack those that keep private events out. */
function withNewSendersRules(definition: SourceDefinition, stored: SourceDefinition): SourceDefinition {
  const { include, exclude } = definition.filters;
  const known = [...exclude, ...(senderOf(stored)?.rules ?? [])];
  const added = senderOf(definition)?.rules?.filter((rule) => !known.some((other) => isSame(rule, other))) ?? [];
  return { ...definition, filters: { include, exclude: [...exclude, ...added] } };
}

export function updateSource(
  services: Pipeline,
  editor: Editor,
  sourceId: string,
  patchOf: (current: SourceDefinition) => Patch,
): Promise<Source> {
  return editResource(services, editor, requireSource, sourceId, async ({ definition: stored }) => {
    const patch = patchOf(stored);
    const definition = switched(stored, patch) ?? withNewSendersRules(parseSource(patched(stored, patch)), stored);
    await checkSource(services, definition, stored);
    return { definition };
  });
}

/** Its events and activity stay, until retention prunes them. */
export async function deleteSource(services: Services, editor: Editor, sourceId: string): Promise<void> {
  await editResource(services, editor, requireSource, sourceId, ({ name }) => {
    refuseIfUsed(name, usersOfSource(services.catalog, name), ['sourceId']);
    return { definition: null };
  });
}

/** Those that work now, newest first. One that was kept is stored after the newest, with the time at which it ends. */
export function webhookSecretsOf({ ownSecret }: Source): [string, ...string[]] {
  const [newest = '', previous, until] = ownSecret.split(' ');
  return previous && Date.now() < Number(until) ? [newest, previous] : [newest];
}

export function rotateWebhookSecret(
  services: Services,
  editor: Editor,
  sourceId: string,
  keepPrevious: boolean,
): Promise<Source> {
  return editResource(services, editor, requireSource, sourceId, (source) => {
    const { name, definition } = source;
    const { signingSecret } = definition;
    if (signingSecret !== undefined) {
      const message = `Webhooks to "${name}" are signed with the secret "${signingSecret}". Set that secret to a new value or, to leave no gap, name another as secondSecret.`;
      throw new InputError(message, ['sourceId']);
    }
    const sender = senderOf(definition);
    if (sender?.givesSecret)
      throw new InputError(`${sender.title} makes the secret. Store it, and name it as signingSecret.`, ['sourceId']);
    if (!offersOwnSecret(definition))
      throw new InputError(`"${name}" has no webhook secret. Make a new ingest key, and revoke the old one.`, [
        'sourceId',
      ]);
    const kept = keepPrevious ? [webhookSecretsOf(source)[0], Date.now() + DAY] : [];
    return { definition, ownSecret: [newOwnSecret('source'), ...kept].join(' ') };
  });
}
