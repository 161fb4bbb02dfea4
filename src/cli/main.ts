#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EXIT, failureOf } from './failure.js';
import { createProgram } from './program.js';
import { note } from './terminal/output.js';

function fail(error: unknown): void {
  const { lines, exitCode } = failureOf(error);
  note(...lines);
  process.exitCode = exitCode;
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has had enough.
  if (error.code !== 'EPIPE') fail(error);
  process.exit();
});
// With nobody left to tell, work that is under way still finishes.
process.stderr.on('error', () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else fail(error);
}
