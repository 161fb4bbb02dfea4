// Every example of the manual runs, from the page's own text. The files in manual/ hold the tests.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { STEPS } from '../../scripts/install/tutorial.mjs';
import { createProgram } from '../../src/cli/program.js';
import './manual/api.js';
import { BLOCKS, FENCED, PAGES, take } from './manual/blocks.js';
import './manual/commands.js';
import './manual/definitions.js';
import './manual/rules.js';
import './manual/sources.js';
import './manual/unrunnable.js';

// tutorial.test.ts follows these steps, and scripts/check-install.mjs does so with the installed package.
take('docs/tutorial.md', ({ text }) => STEPS.some(({ commands, output }) => [commands, output].includes(text)));
// test/console/madeUpKinds.test.ts delivers through this destination.
take(
  'docs/architecture.md',
  ({ text }) => text === readFileSync('test/fixtures/kinds/destinations/pager/kind.ts', 'utf8'),
);
// These are diagrams.
take('docs/concepts.md', ({ text }) => text.includes('verify -> enrich'));
take('examples/manifest-chain/README.md', ({ text }) => text.startsWith('github -> '));

test('no fenced block is left without a test', () => {
  expect(BLOCKS.filter(({ isTaken }) => !isTaken)).toEqual([]);
});

test('every command and option that a sentence names exists', () => {
  const program = createProgram();
  const optionsOf = (command) => ['--help', ...command.options.map(({ long }) => long)];
  const everyOption = (command) => [...optionsOf(command), ...command.commands.flatMap(everyOption)];
  // The other pages are about scripts of the repository.
  const pages = PAGES.filter((page) => !/faults|performance/.test(page));
  const prose = pages.map((page) => readFileSync(page, 'utf8').replaceAll(FENCED, '')).join('');
  const spans = prose.match(/`[^`]+`/g)!.map((span) => span.slice(1, -1).split(/\s+/));

  const unknown = spans.filter(([first, ...words]) => {
    if (/^-+[a-z]{2}/.test(first!))
      return !everyOption(program).includes(first) && !process.allowedNodeEnvironmentFlags.has(first!);
    if (first !== 'sluice') return false;
    let command: any = program;
    while (command?.commands.length > 0 && /^[a-z]/.test(words[0] ?? '')) {
      const word = words.shift();
      command = command.commands.find((each) => each.name() === word);
    }
    return !command || words.some((word) => /^-+[a-z]/.test(word) && !optionsOf(command).includes(word));
  });
  expect(spans.filter(([first]) => first === 'sluice').length).toBeGreaterThan(20);
  expect(unknown).toEqual([]);
});
