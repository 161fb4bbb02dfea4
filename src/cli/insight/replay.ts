import { ReplayDocument, type ReplayEventsInput } from '../../generated/cli/graphql.js';
import { accepted, Api } from '../client/api.js';
import { EXIT, Failure } from '../failure.js';
import { counted, print, report, type JsonOption } from '../terminal/output.js';
import { printFields } from '../terminal/table.js';

type ReplayOptions = JsonOption &
  Omit<ReplayEventsInput, 'eventIds' | 'sourceId' | 'integrationId'> & { source?: string; integration?: string };

export async function replay(ids: string[], options: ReplayOptions): Promise<void> {
  const { json: _, source: sourceId, integration: integrationId, ...manner } = options;
  if (ids.length > 0 === (sourceId !== undefined))
    throw new Failure(EXIT.usage, 'Name events by id, or those of a source with --source.');
  const input = { ...manner, sourceId, integrationId, eventIds: ids.length > 0 ? ids : undefined };
  const result = accepted(await new Api().run(ReplayDocument, { input }));
  if (result.failed > 0) process.exitCode = EXIT.refused;
  report(options, result, () => {
    const count = counted(result.events, 'event');
    print(options.preview ? `Would replay ${count}. Nothing was changed.` : `Replayed ${count}.`);
    printFields({
      Allowed: `${result.allowed} (${result.newlyAllowed} newly)`,
      Blocked: `${result.blocked} (${result.newlyBlocked} newly)`,
      Failed: result.failed || null,
      'Not yet decided': result.undecided || null,
      Deliveries: result.deliveries,
      'Already delivered': result.alreadyDelivered || null,
    });
  });
}
