// The commands that have subcommands: one group for each kind of thing that the server keeps.
import { Option, type Command } from 'commander';
import { ROLES } from '../model/access.js';
import { STATES_BY_STATUS } from '../model/delivery.js';
import { jsonObject, lazily, listOption, reporting, time, wholeNumber } from './options.js';

function withSettings(command: Command): Command {
  return command
    .option('--signing-secret <name>', 'the stored secret that webhooks are signed with')
    .option('--secret-name <name>', "the stored secret that holds the service's credential")
    .option('--poll-interval <seconds>', 'the time between polls; 0 never polls on a timer', wholeNumber(0))
    .option('--expect-every <duration>', 'after this long with no event, an activity source says that it is silent');
}

function addSources(group: Command): void {
  const run = lazily(() => import('./commands/sources.js'));
  const type = new Option('--type <type>', 'where events come from').makeOptionMandatory();
  // The kinds bring their schemas, which other commands should not wait for.
  group.hook('preSubcommand', async (_, command) => {
    if (!command.options.includes(type)) return;
    const { SOURCE_KINDS } = await import('../kinds/sources/index.js');
    type.choices(SOURCE_KINDS.map(({ name }) => name));
  });
  reporting(group, 'list', 'list sources').action(run('listSources'));
  withSettings(reporting(group, 'add <name>', 'create a source with the default rules').addOption(type))
    .option('--provider <name>', 'HTTP: the service whose webhooks it takes, such as stripe or gitlab')
    .option('--owner <owner>', 'GitHub: the user or organisation to poll')
    .addOption(listOption('--repo <names>', "GitHub: these repositories, and not all of the owner's"))
    .option('--base-url <url>', 'the Jira site, or the API address of a GitHub Enterprise Server')
    .option('--project <key>', 'Jira: the project to poll')
    .addOption(new Option('--deployment <kind>', 'Jira: how it is hosted').choices(['cloud', 'data-center']))
    .option('--configuration <json>', "any kind's settings, such as a broker's", jsonObject)
    .option('--since <date>', 'where polling starts: a date, an ISO time, or an age such as 7d', time)
    .action(run('addSource'));
  withSettings(reporting(group, 'update <name>', 'change these settings, and keep the rest')).action(
    run('updateSource'),
  );
  reporting(group, 'show <name>', "show a source's settings and rules").action(run('showSource'));
  reporting(group, 'poll <name>', 'poll now, and wait for the result').action(run('pollSource'));
  reporting(group, 'enable <name>', 'let a source take events again').action(run('enableSource'));
  reporting(group, 'disable <name>', 'refuse its events and stop its polling').action(run('disableSource'));
  reporting(group, 'rotate-secret <name>', 'make and show a new webhook secret')
    .option('--keep-previous', 'let the one before work for 24 hours; otherwise it stops at once')
    .action(run('rotateSecret'));
  reporting(group, 'delete <name>', 'delete a source that no integration uses').action(run('deleteSource'));
}

function addWebhooks(group: Command): void {
  const run = lazily(() => import('./commands/webhooks.js'));
  reporting(group, 'list <source>', 'list those that are on disk and not yet events, oldest first')
    .option('--limit <count>', 'the most to list', wholeNumber(1), 50)
    .action(run('listWebhooks'));
  reporting(group, 'release <source>', 'store them all now; their events will lack the look-up for good').action(
    run('releaseWebhooks'),
  );
  reporting(group, 'discard <source>', 'delete those that Sluice cannot store, and no others').action(
    run('discardWebhooks'),
  );
}

function addIntegrations(group: Command): void {
  const run = lazily(() => import('./commands/integrations.js'));
  reporting(group, 'list', 'list integrations, with backlog and budget').action(run('listIntegrations'));
  reporting(group, 'show <name>', 'show an integration as YAML').action(run('showIntegration'));
  reporting(group, 'pause <name>', 'let its deliveries wait').action(run('pauseIntegration'));
  reporting(group, 'resume <name>', 'send its deliveries again').action(run('resumeIntegration'));
  reporting(group, 'rotate-key <name>', 'make and show a new key for signing its webhooks')
    .option('--drop-previous', 'stop signing with the key before at once')
    .action(run('rotateKey'));
  reporting(group, 'delete <name>', 'delete it, and discard what it has not delivered').action(
    run('deleteIntegration'),
  );
}

function addDeliveries(group: Command): void {
  const run = lazily(() => import('./commands/deliveries.js'));
  const choosing = (usage: string, description: string): Command =>
    reporting(group, usage, description)
      .option('--integration <name>', 'all deliveries of this integration')
      .addOption(listOption('--status <statuses>', 'only these', Object.keys(STATES_BY_STATUS)))
      .option('--held-by <guard>', 'only those that this guard holds, such as approval');
  choosing('list', 'list deliveries, newest first')
    .option('--running', 'only those whose run has not ended')
    .option('--limit <count>', 'the most to list', wholeNumber(1), 50)
    .action(run('listDeliveries'));
  reporting(group, 'show <id>', 'show a delivery with its hold, runs, attempts and payload').action(
    run('showDelivery'),
  );
  choosing('release [ids...]', 'overrule the guard that holds them').action(run('releaseDeliveries'));
  choosing('retry [ids...]', 'send failed ones again; with ids or --status pending, end a backoff too').action(
    run('retryDeliveries'),
  );
  choosing('discard [ids...]', 'end them without sending them').action(run('discardDeliveries'));
}

const access = lazily(() => import('./commands/access.js'));

function addSecrets(group: Command): void {
  reporting(group, 'list', 'list the names of stored secrets').action(access('listSecrets'));
  reporting(group, 'set <name>', 'store a secret from standard input, a hidden prompt or a file')
    .option('--file <file>', 'read the value from this file')
    .showHelpAfterError('A value is never taken as an argument. Pipe it in, type it at the prompt, or use --file.')
    .action(access('setSecret'));
  reporting(group, 'delete <name>', 'delete a secret that nothing uses').action(access('deleteSecret'));
}

function addKeys(group: Command): void {
  reporting(group, 'list', 'list API keys').action(access('listKeys'));
  reporting(group, 'create <name>', 'make a key, and print it once')
    .addOption(new Option('--role <role>', 'what it may do').choices(ROLES).makeOptionMandatory())
    .option('--source <name>', 'the only source that an ingest key may send to')
    .option('--integration <name>', 'the integration of a consume key')
    .action(access('createKey'));
  reporting(group, 'revoke <id>', 'stop a key from working').action(access('revokeKey'));
}

export function addResourceCommands(program: Command): void {
  addSources(program.command('sources').description('list, add and change event sources'));
  addWebhooks(program.command('webhooks').description('list and release webhooks that wait for a look-up'));
  addIntegrations(program.command('integrations').description('list, pause and resume integrations'));
  addDeliveries(program.command('deliveries').description('list, release, retry and discard deliveries'));
  addSecrets(program.command('secrets').description('store credentials'));
  addKeys(program.command('keys').description('make and revoke API keys'));
}
