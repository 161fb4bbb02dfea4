#!/usr/bin/env node
import { fail } from './failure.js';
import { runProgram } from './program.js';

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has had enough.
  if (error.code !== 'EPIPE') fail(error);
  process.exit();
});
// With nobody left to tell, work that is under way still finishes.
process.stderr.on('error', () => {});

await runProgram(process.argv.slice(2));
