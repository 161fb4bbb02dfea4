import {
  CreateSourceDocument,
  DeleteSourceDocument,
  DisableSourceDocument,
  EnableSourceDocument,
  PollSourceDocument,
  RotateWebhookSecretDocument,
  SourceDocument,
  SourcesDocument,
  UpdateSourceDocument,
  type SourceStateFragment,
  type SourceType,
  type SourceWithSecretFragment,
} from '../../generated/cli/graphql.js';
import { SOURCE_KINDS } from '../../kinds/sources/index.js';
import { enumName } from '../../model/enums.js';
import { stringifyJson } from '../../model/json/json.js';
import { accepted, Api, found } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { counted, inWords, moment, note, print, report, showProgress, type JsonOption } from '../terminal/output.js';
import { ruleCells } from '../terminal/ruleCells.js';
import { printFields, printTable } from '../terminal/table.js';

interface Settings extends JsonOption {
  signingSecret?: string;
  secretName?: string;
  pollInterval?: number;
  expectEvery?: string;
}

interface AddOptions extends Settings {
  type: string;
  configuration?: object;
  provider?: string;
  owner?: string;
  repo?: string[];
  baseUrl?: string;
  project?: string;
  deployment?: string;
  since?: string;
}

/** None for a source that takes no requests. */
function addressOf({ sourceType, ingestUrl }: SourceStateFragment): string | null {
  return SOURCE_KINDS.find(({ name }) => name === sourceType.toLowerCase())?.eventOfNotice ? null : ingestUrl;
}

export async function listSources(options: JsonOption): Promise<void> {
  const api = new Api();
  const sources = await api.list((page) => api.run(SourcesDocument, page));
  const rows = sources.map((source) => ({
    name: source.name,
    type: source.sourceType.toLowerCase(),
    state: inWords(source.health.status),
    address: addressOf(source),
    health: source.health.message,
  }));
  report(options, sources, () => printTable(rows, 'No sources. Add one with `sluice sources add` or `sluice apply`.'));
}

export async function showSource(name: string, options: JsonOption): Promise<void> {
  const source = found(await new Api().run(SourceDocument, { name }), 'source', name);
  const { duplicates, refusals } = source.health;
  report(options, source, () => {
    printFields({
      Name: source.name,
      Type: source.sourceType.toLowerCase(),
      Health: source.health.message,
      'Last poll': moment(source.health.lastPoll?.finishedAt),
      'Last event': moment(source.health.lastEvent?.receivedAt),
      'Expected every': source.expectEvery,
      Duplicates: duplicates && `${counted(duplicates.count, 'event')}, the last at ${moment(duplicates.lastAt)}`,
      Address: addressOf(source),
      Configuration: stringifyJson(source.configuration),
      Credential: source.secretName,
      'Signing secret': source.signingSecret,
      Revision: source.revision,
      Integrations: source.integrations.map((integration) => integration.name).join(', '),
    });
    print('');
    if (refusals.length > 0) {
      const rows = refusals.map(({ reason, count, lastAt, message }) => ({
        refused: count,
        reason: inWords(reason),
        last: moment(lastAt),
        answer: message,
      }));
      printTable(rows, '');
      print('');
    }
    const rules = (['include', 'exclude'] as const).flatMap((list) =>
      source.filters[list].map((rule) => ruleCells(list, rule)),
    );
    printTable(rules, 'No rules: every event is allowed.');
  });
}

function reportSecret(result: SourceWithSecretFragment, options: JsonOption): void {
  const { eventSource, webhookSecret } = accepted(result);
  report(options, { ...eventSource, webhookSecret }, () => {
    printFields({
      Name: eventSource?.name,
      Address: eventSource && addressOf(eventSource),
      'Webhook secret': webhookSecret,
    });
    if (webhookSecret) note('This is the only time that the secret is shown.');
    if (eventSource?.sender) note(eventSource.sender.advice);
    if (eventSource?.sender?.givesSecret && !eventSource.signingSecret)
      note(
        `Store that secret with \`sluice secrets set NAME\`, then run \`sluice sources update ${eventSource.name} --signing-secret NAME\`.`,
      );
  });
}

export async function addSource(name: string, options: AddOptions): Promise<void> {
  const { json: _, type, provider, owner, repo, baseUrl, project, deployment, ...settings } = options;
  const configuration = { provider, owner, name: repo, baseUrl, project, deployment, ...settings.configuration };
  const input = { ...settings, name, sourceType: enumName(type) as SourceType, configuration };
  reportSecret(await new Api().run(CreateSourceDocument, { input }), options);
}

export async function updateSource(name: string, options: Settings): Promise<void> {
  const { json: _, ...changes } = options;
  if (Object.keys(changes).length === 0)
    throw new Failure(EXIT.usage, 'Name a setting to change. `sluice sources update --help` lists them.');
  const input = { sourceId: name, ...changes };
  const { eventSource } = accepted(await new Api().run(UpdateSourceDocument, { input }));
  report(options, eventSource, () => print(`Updated ${name}.`));
}

export async function rotateSecret(name: string, options: JsonOption & { keepPrevious?: boolean }): Promise<void> {
  const { keepPrevious } = options;
  reportSecret(await new Api().run(RotateWebhookSecretDocument, { name, keepPrevious }), options);
}

export async function pollSource(name: string, options: JsonOption): Promise<void> {
  const api = new Api();
  showProgress(`Polling ${name}…`);
  const { pollLog } = accepted(await api.run(PollSourceDocument, { name }));
  if (!pollLog?.succeeded) process.exitCode = EXIT.refused;
  report(options, pollLog, () => (pollLog?.succeeded ? print : note)(pollLog?.message ?? ''));
}

export async function enableSource(name: string, options: JsonOption): Promise<void> {
  const { eventSource } = accepted(await new Api().run(EnableSourceDocument, { name }));
  report(options, eventSource, () => print(`Enabled ${name}.`));
}

export async function disableSource(name: string, options: JsonOption): Promise<void> {
  const { eventSource } = accepted(await new Api().run(DisableSourceDocument, { name }));
  report(options, eventSource, () => print(`Disabled ${name}.`));
}

export async function deleteSource(name: string, options: JsonOption): Promise<void> {
  accepted(await new Api().run(DeleteSourceDocument, { name }));
  report(options, { name }, () => print(`Deleted ${name}. Its events stay in the history.`));
}
