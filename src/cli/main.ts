#!/usr/bin/env node
import { program } from 'commander';
import { InputError } from '../model/errors.js';

program.name('sluice').description('A self-hosted event gate.');
program
  .command('serve')
  .description('migrate the database and run the server')
  .action(async () => (await import('./serve.js')).serve());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
