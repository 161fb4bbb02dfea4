// Reaching a service with settings that are not stored.
import { parseSource } from '../../config/definitions/source.js';
import { PollError, type PollFault } from '../../kinds/sources/contract.js';
import { aSourceOf, sourceKind } from '../../kinds/sources/index.js';
import type { SourceDefinition } from '../../model/definitions.js';
import { InputError, type Path } from '../../model/errors.js';
import type { Json } from '../../model/json/json.js';
import { listedOwner, missingSetting } from '../../pipeline/connections/credentials.js';
import type { ServiceClient } from '../../pipeline/connections/serviceClient.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { findRateLimit } from '../../store/tables/polls.js';
import { patched } from '../configure/patch.js';
import { checkReferences } from '../configure/references.js';

export interface DraftConnection {
  sourceType: string;
  configuration?: Json;
  secretName?: string | null;
}

const AT_FAULT: Partial<Record<PollFault, Path>> = {
  unauthorized: ['secretName'],
  'not-found': ['configuration'],
  'bad-settings': ['configuration'],
};

function draftSource({ sourceType, configuration, secretName }: DraftConnection): SourceDefinition {
  return parseSource(patched({}, { name: 'draft', type: sourceType, configuration, secretName }));
}

export async function draftClient(
  { catalog, clients, store }: Pipeline,
  draft: DraftConnection,
): Promise<ServiceClient> {
  const source = draftSource(draft);
  const { title, service } = sourceKind(source.type);
  if (!service) {
    throw new InputError(`${aSourceOf(source.type)} has no service to ask. Run a backtest on its stored events.`, [
      'sourceType',
    ]);
  }
  await catalog.sync();
  checkReferences(catalog, source);
  const setting = missingSetting(source);
  if (setting) throw new InputError('This is required, to say what to read.', ['configuration', setting]);
  const client = clients.draft(source);
  if (!client) {
    const fallback = service.serverToken ? ` ${service.serverToken.note}` : '';
    throw new InputError(`Name a secret that holds a token for ${title}.${fallback}`, ['secretName']);
  }
  client.group.obey(await findRateLimit(store.sql, client.group.name));
  return client;
}

/** Rethrows a service's failure as a problem with the settings that led to it. */
export function blameSettings(error: unknown): never {
  throw error instanceof PollError ? new InputError(error.message, AT_FAULT[error.fault]) : error;
}

/** Of the streams that the service itself lists. Reading all would cost a large owner much of its rate limit. */
const STREAMS_TRIED = 10;

/** The repositories, project, topic or stream that these settings reach. */
export async function testConnection(pipeline: Pipeline, draft: DraftConnection): Promise<string[]> {
  const { consume } = sourceKind(draft.sourceType);
  if (consume) {
    const source = draftSource(draft);
    await pipeline.catalog.sync();
    checkReferences(pipeline.catalog, source);
    const reader = await consume(source.configuration);
    const found = await reader.test(pipeline.brokers.context).catch((error: unknown) => {
      throw error instanceof PollError ? new InputError(error.message, ['configuration']) : error;
    });
    return [found];
  }
  const client = await draftClient(pipeline, draft);
  const { signal } = pipeline.poller;
  const streams = await client.streams(signal).catch(blameSettings);
  // Only reading shows that a named repository exists, that its issues may be read, and that Jira takes the `jql`.
  const firstPage = (stream: string): Promise<unknown> =>
    client.poll(stream, { cursor: null, since: Date.now(), signal }).next();
  const areListed = listedOwner(client.credentials.connection) !== undefined;
  await Promise.all(streams.slice(0, areListed ? STREAMS_TRIED : undefined).map(firstPage)).catch(blameSettings);
  return streams;
}
