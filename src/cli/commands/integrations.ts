import {
  DeleteIntegrationDocument,
  IntegrationDocument,
  IntegrationsDocument,
  RotateSigningKeyDocument,
  SwitchIntegrationDocument,
  type IntegrationStateFragment,
} from '../../generated/cli/graphql.js';
import { destinationOf } from '../../kinds/destinations/index.js';
import { child, type Json } from '../../model/json/json.js';
import { accepted, Api, found } from '../client/api.js';
import { note, print, printText, report, type JsonOption } from '../terminal/output.js';
import { printTable } from '../terminal/table.js';

function noteTroubles({ name, pauseReason, feedbackProblem }: IntegrationStateFragment): void {
  if (pauseReason) note(`${name} is paused: ${pauseReason}`);
  if (feedbackProblem) note(`${name}: ${feedbackProblem}`);
}

export async function listIntegrations(options: JsonOption): Promise<void> {
  const api = new Api();
  const integrations = await api.list((page) => api.run(IntegrationsDocument, page));
  const rows = integrations.map(({ name, enabled, destination, backlog, budget, sources }) => ({
    name,
    state: enabled ? 'active' : 'paused',
    destination: (child(destination as Json, 'type') as string | undefined) ?? destinationOf({}).kind.name,
    pending: backlog.pending,
    held: backlog.held,
    failed: backlog.failed,
    budget: budget && `${budget.used} of ${budget.limit} per ${budget.per}`,
    sources: sources.map((source) => source.name).join(', '),
  }));
  report(options, integrations, () => {
    printTable(rows, 'No integrations. Declare one, and run `sluice apply`.');
    for (const integration of integrations) noteTroubles(integration);
  });
}

export async function showIntegration(name: string, options: JsonOption): Promise<void> {
  const integration = found(await new Api().run(IntegrationDocument, { name }), 'integration', name);
  report(options, integration, () => {
    printText(integration.yaml);
    noteTroubles(integration);
  });
}

function switching(enabled: boolean): (name: string, options: JsonOption) => Promise<void> {
  return async (name, options) => {
    const { integration } = accepted(await new Api().run(SwitchIntegrationDocument, { name, enabled }));
    report(options, integration, () => print(enabled ? `Resumed ${name}.` : `Paused ${name}. Its deliveries wait.`));
  };
}

export const pauseIntegration = switching(false);
export const resumeIntegration = switching(true);

export async function rotateKey(name: string, options: JsonOption & { dropPrevious?: boolean }): Promise<void> {
  const keepPrevious = !options.dropPrevious;
  const result = accepted(await new Api().run(RotateSigningKeyDocument, { name, keepPrevious }));
  report(options, result, () => {
    print(result.signingKey ?? '');
    note(`This is the only time that the key is shown.${keepPrevious ? ' The one before goes on signing too.' : ''}`);
  });
}

export async function deleteIntegration(name: string, options: JsonOption): Promise<void> {
  accepted(await new Api().run(DeleteIntegrationDocument, { name }));
  report(options, { name }, () => print(`Deleted ${name}.`));
}
