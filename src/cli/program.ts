import { Command, CommanderError } from 'commander';
import { ACTIVITY_TYPES } from '../model/activity.js';
import { enumValue } from '../model/enums.js';
import { LIMITS } from '../model/limits.js';
import { EXIT, fail } from './failure.js';
import { addInsightCommands } from './insightCommands.js';
import { address, duration, lazily, listOption, reporting, time, wholeNumber } from './options.js';
import { addResourceCommands } from './resourceCommands.js';
import { note } from './terminal/output.js';
import { version } from './version.js';

const FOOTER = `
On the server's own machine no set-up is needed. Elsewhere, set SLUICE_URL and SLUICE_TOKEN.

Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 server unreachable,
4 key missing or not accepted, 5 the plan has changes (with --exit-code).`;

function addServing(program: Command): void {
  program
    .command('serve')
    .description('migrate the database and run the server')
    .action(lazily(() => import('./commands/serve.js'))('serve'));
  program
    .command('demo')
    .description('watch sample GitHub activity being filtered, on temporary data')
    .option('--once', 'end after the first events, even on a terminal')
    .action(lazily(() => import('./demo/demo.js'))('demo'));
  program
    .command('function [file]')
    .description('serve one Filter or Transform manifest, with no database')
    .action(lazily(() => import('./commands/function.js'))('serveFunction'));
  program
    .command('controller')
    .description("serve a Kubernetes cluster's Filter and Transform resources")
    .action(lazily(() => import('./commands/controller.js'))('controller'));
  program
    .command('stream <file>')
    .description('filter from broker to broker, with no database')
    .action(lazily(() => import('./commands/stream.js'))('stream'));
  program
    .command('token')
    .description('print the admin token from the data folder')
    .action(lazily(() => import('./commands/access.js'))('token'));
  const maintain = lazily(() => import('./maintenance.js'));
  program.command('backup <file>').description('write a backup of the database').action(maintain('backup'));
  program
    .command('migrate-data')
    .description("copy the data folder's SQLite database to the PostgreSQL in DATABASE_URL")
    .action(maintain('migrateData'));
}

function addConfiguring(program: Command): void {
  const run = lazily(() => import('./commands/config.js'));
  reporting(program, 'apply <paths...>', 'create and update what YAML files, or folders of them, declare')
    .option('--plan', 'show the difference, and change nothing')
    .option('--prune', 'also delete what the file leaves out')
    .option('--discard', 'let --prune discard the unfinished deliveries of what it deletes')
    .option('--exit-code', 'with --plan, end with code 5 when there is a difference')
    .option('--since <time>', 'with --plan, backtest each change from then; by default 7d', time)
    .option('--no-backtest', 'with --plan, try no change on stored events')
    .action(run('apply'));
  reporting(program, 'validate <paths...>', 'check YAML files, or folders of them, with no server').action(
    lazily(() => import('./commands/validate.js'))('validate'),
  );
  program.command('export').description('print the whole configuration as YAML').action(run('exportConfig'));
  reporting(program, 'test <config> <tests...>', 'check a configuration against sample events, with no server').action(
    lazily(() => import('./testing/test.js'))('test'),
  );
  addResourceCommands(program);
}

function addEvents(program: Command): void {
  reporting(program, 'send <source> [files...]', 'send JSON, arrays or JSON Lines from files or standard input')
    .option('--github-event <name>', 'send each object as a GitHub webhook of this kind, such as issue_comment')
    .option('--skip <count>', 'leave out the first events, to go on after a failure', wholeNumber(0), 0)
    .option('--batch-id <id>', 'the id of the first batch, so that it is not stored twice after a failure')
    .action(lazily(() => import('./commands/send.js'))('send'));
  reporting(program, 'forget <userId>', "erase a person's traits, events and delivery bodies, for good").action(
    lazily(() => import('./commands/forget.js'))('forget'),
  );
  const types = ACTIVITY_TYPES.map(enumValue);
  reporting(program, 'tail', 'follow the activity log')
    .option('--source <name>', 'only this source')
    .option('--issue <ref>', 'only this issue, such as owner/name#42')
    .addOption(listOption('--type <types>', 'only these', types))
    .option('--after <cursor>', 'start after this entry; 0 is the start of the log, or where pruning has reached')
    .option('--count <count>', 'end after this many entries', wholeNumber(1))
    .action(lazily(() => import('./commands/tail.js'))('tail'));
  reporting(program, 'listen <source>', "send a source's events to a local address, and print each answer")
    .requiredOption('--forward <url>', 'where to send them, such as http://localhost:3000/hook', address)
    .option('--blocked', "also send those that the source's filters block")
    .option('--after <cursor>', 'start after this entry of the activity log; 0 is its start')
    .option('--count <count>', 'end after this many events', wholeNumber(1))
    .action(lazily(() => import('./commands/listen.js'))('listen'));
  program
    .command('consume <integration> <command...>')
    .usage('[options] <integration> -- <command...>')
    .showHelpAfterError('Put -- before the command, as in: sluice consume agent -- ./agent.sh --fast')
    .description('run a command for each delivery of a pull integration')
    .option('--concurrency <count>', 'commands to run at once', wholeNumber(1, LIMITS.pageSize), 1)
    .option('--timeout <duration>', 'end a command that takes longer, such as 30m', duration)
    .action(lazily(() => import('./consume/consume.js'))('consume'));
}

export function createProgram(): Command {
  const program = new Command('sluice')
    .description('A self-hosted event gate.')
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (text) => note(...text.trimEnd().split('\n')) })
    .addHelpText('after', FOOTER);
  addServing(program.commandsGroup('Run:'));
  addConfiguring(program.commandsGroup('Configure:'));
  addEvents(program.commandsGroup('Events:'));
  addInsightCommands(program.commandsGroup('Understand:'));
  program
    .command('mcp')
    .description("answer an assistant's questions, as an MCP server on standard input and output")
    .action(lazily(() => import('./mcp/mcp.js'))('mcp'));
  return program.helpCommand(true);
}

/** Runs one command, and leaves its outcome in `process.exitCode`. */
export async function runProgram(args: string[]): Promise<void> {
  try {
    await createProgram().parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
    else fail(error);
  }
}
