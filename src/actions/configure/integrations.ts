import { parseIntegration, reviseIntegration } from '../../config/definitions/integration.js';
import { destinationOf } from '../../kinds/destinations/index.js';
import type { IntegrationDefinition } from '../../model/definitions.js';
import { InputError, refuse, type Path } from '../../model/errors.js';
import { configure, newOwnSecret } from '../../pipeline/catalog/configure.js';
import type { Integration } from '../../pipeline/catalog/resources.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import type { Services } from '../../pipeline/services.js';
import { requireIntegration } from '../lookup.js';
import { definitionsOn } from './config.js';
import { editResource } from './editResource.js';
import { neverCommenting } from './neverCommenting.js';
import { neverWoken } from './neverWoken.js';
import { integrationPatch, patched, switched, type Editor, type Patch } from './patch.js';
import { checkReferences, checkSettings, refuseIfTaken } from './references.js';

/** Validates an integration that is not stored, with its blueprint's defaults laid under it. */
export function draftIntegration({ catalog }: Services, input: Patch, path: Path = []): IntegrationDefinition {
  return parseIntegration(patched({}, integrationPatch(input)), definitionsOn(catalog.blueprints), path);
}

export async function createIntegration(services: Pipeline, editor: Editor, input: Patch): Promise<Integration> {
  let name = '';
  await configure(services, editor, () => {
    const definition = draftIntegration(services, input);
    name = definition.name;
    refuseIfTaken(services.catalog.integrations.named(name), 'an integration', name);
    checkSettings(definition);
    checkReferences(services.catalog, definition);
    refuse(neverWoken(services, definition));
    refuse(neverCommenting(services, definition));
    return { edits: [{ kind: 'integration', name, definition }] };
  });
  return requireIntegration(services, name, true);
}

export function redefineIntegration(
  services: Services,
  editor: Editor,
  integrationId: string,
  redefine: (stored: IntegrationDefinition) => IntegrationDefinition,
): Promise<Integration> {
  return editResource(services, editor, requireIntegration, integrationId, ({ definition: stored }) => {
    const definition = redefine(stored);
    checkSettings(definition, stored);
    checkReferences(services.catalog, definition);
    return { definition };
  });
}

export function updateIntegration(
  services: Pipeline,
  editor: Editor,
  integrationId: string,
  patch: Patch,
): Promise<Integration> {
  return redefineIntegration(services, editor, integrationId, (stored) => {
    const definition = switched(stored, patch) ?? reviseIntegration(stored, patch);
    refuse(neverWoken(services, definition, stored));
    refuse(neverCommenting(services, definition, stored));
    return definition;
  });
}

/** What it still had to deliver is discarded, with a record. */
export async function deleteIntegration(services: Services, editor: Editor, integrationId: string): Promise<void> {
  await editResource(services, editor, requireIntegration, integrationId, () => ({ definition: null }));
}

export function newestSigningKey({ ownSecret }: Integration): string {
  return ownSecret.split(' ')[0] ?? ownSecret;
}

/** With `keepPrevious`, deliveries bear both signatures until the next rotation, so the receiver can switch at leisure. */
export function rotateSigningKey(
  services: Services,
  editor: Editor,
  integrationId: string,
  keepPrevious: boolean,
): Promise<Integration> {
  return editResource(services, editor, requireIntegration, integrationId, (integration) => {
    const { kind, settings } = destinationOf(integration.definition);
    const secret = kind.signsWith?.(settings);
    if (secret !== undefined) {
      const message = `"${integration.name}" signs with the secret "${secret}". Set that secret to a new key.`;
      throw new InputError(message, ['integrationId']);
    }
    const keys = [newOwnSecret('integration'), ...(keepPrevious ? [newestSigningKey(integration)] : [])];
    return { definition: integration.definition, ownSecret: keys.join(' ') };
  });
}
