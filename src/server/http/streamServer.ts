// `sluice stream` as a process: its settings, its secrets, and what it tells a cluster of itself.
import { createServer } from 'node:http';
import { secretsNamed } from '../../config/definitions/references.js';
import { destinationOf } from '../../kinds/destinations/index.js';
import { InputError } from '../../model/errors.js';
import { createOutbound } from '../../network/outbound.js';
import { openStream, type Stream } from '../../pipeline/stream/stream.js';
import type { StreamFile } from '../../pipeline/stream/streamFile.js';
import { markedIn } from '../../schema/marked.js';
import { createLog } from '../process/log.js';
import { METRICS_HEADERS, MetricsPage, type Sample } from '../process/metricsPage.js';
import { readSettings } from '../process/settings.js';
import { sendJson } from './http.js';
import { listen } from './listen.js';

const variableOf = (secret: string): string => `SLUICE_SECRET_${secret.toUpperCase().replaceAll(/\W/g, '_')}`;

function requireSecrets({ sources, integrations, deadLetter }: StreamFile, environment: NodeJS.ProcessEnv): void {
  const named = [
    ...[...sources.values(), ...integrations.values()].flatMap(secretsNamed),
    ...markedIn(destinationOf({ destination: deadLetter }).kind.schema, deadLetter, 'secret', []),
  ];
  const missing = [...new Set(named.map(({ name }) => name))].filter((name) => !environment[variableOf(name)]?.trim());
  if (missing.length > 0)
    throw new InputError(
      missing.map((name) => ({ message: `Set it to the secret "${name}".`, path: [variableOf(name)] })),
    );
}

function obstacleOf({ inputs, outputs, deadLetter }: Stream): string | undefined {
  const input = inputs.find(({ lag }) => lag === null);
  if (input) return `${input.definition.name}: ${input.failure?.message ?? 'It is connecting.'}`;
  const output = [...outputs, deadLetter].find(({ failure }) => failure !== null);
  return output && `${output.name}: ${output.failure}`;
}

function scrape({ inputs, outputs, deadLetter }: Stream): Promise<string> {
  const page = new MetricsPage();
  page.addBrokers(inputs.map(({ definition, lag }) => [definition.name, lag]));
  const verdicts = inputs.flatMap(({ definition, counts }) =>
    Object.entries(counts).map((count): Sample => [definition.name, ...count]),
  );
  page.add('source_decisions_total', 'Verdicts on events.', verdicts, 'source', 'verdict');
  const sent = outputs.map(({ name, delivered }): Sample => [name, 'succeeded', delivered]);
  page.add('integration_deliveries_total', 'What became of deliveries.', sent, 'integration', 'outcome');
  page.add('dead_letters_total', 'Messages sent to deadLetter.', deadLetter.delivered);
  return page.text();
}

/** Resolves when the signal has aborted, and what was under way has been answered. */
export async function serveStream(
  file: StreamFile,
  environment: NodeJS.ProcessEnv,
  signal: AbortSignal,
  onListening: (url: string) => void,
): Promise<void> {
  const settings = readSettings(environment);
  requireSecrets(file, environment);
  const http = createServer();
  const { url, isLoopback } = await listen(http, settings);
  const outbound = createOutbound({ allowNetworks: settings.allowNetworks, allowLoopback: isLoopback });
  const secret = (name: string): string | undefined => environment[variableOf(name)];
  try {
    const stream = await openStream(file, { outbound, secret }, createLog(settings.logLevel));
    http.on('request', ({ url: path = '' }, response) => {
      if (path === '/metrics')
        return void scrape(stream).then((text) => response.writeHead(200, METRICS_HEADERS).end(text));
      if (path !== '/healthz' && path !== '/readyz') return sendJson(response, 404, { error: 'Not found.' });
      const error = path === '/readyz' ? obstacleOf(stream) : undefined;
      sendJson(response, error ? 503 : 200, error ? { error } : { status: 'ok' });
    });
    onListening(url);
    await stream.run(signal);
  } finally {
    await outbound.close();
    http.close().closeAllConnections();
  }
}
