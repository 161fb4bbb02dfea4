import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/database.js';
import { runSluice } from '../support/process.js';

const MAIN = join(import.meta.dirname, '../../scripts/faults/main.ts');

function smallRun(...more: string[]) {
  const args = ['--database', 'sqlite', '--events', '100', '--kills', '0', '--no-mount', ...more];
  return runSluice(args, { NODE_OPTIONS: '--import tsx', TMPDIR: scratchFolder() }, MAIN).exited;
}

test('a run with no damage passes', async () => {
  expect(await smallRun()).toMatchObject({ code: 0, stdout: expect.stringContaining('sqlite: passed') });
});

test.for([
  ['lose-event', ['no acknowledged event lost']],
  ['rewind', ['one verdict each', 'the same id and body on each attempt']],
] as const)('a run fails when the database is damaged by %s', async ([sabotage, invariants]) => {
  const { code, stdout } = await smallRun('--sabotage', sabotage);
  for (const invariant of invariants) expect(stdout).toContain(`FAIL  ${invariant}`);
  expect(code).toBe(1);
});
