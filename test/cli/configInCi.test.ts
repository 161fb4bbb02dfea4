import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/database.js';
import { commandFor, commandWith, fileWith, setUp, SHOP } from './support.js';

const CRM = 'integrations:\n  - name: crm\n    sources: [shop]\n';

function folderWith(files) {
  const folder = scratchFolder();
  for (const name of ['team', '.github']) mkdirSync(join(folder, name));
  for (const [name, text] of Object.entries(files)) fileWith(text, name, folder);
  return folder;
}

const GOOD = {
  'a.yaml': JSON.stringify(SHOP),
  'team/b.yml': CRM,
  'a.test.yaml': 'tests: []',
  '.github/ci.yml': 'on: push',
  'README.md': '# Not YAML',
};

test('validates a folder with no server, and names the file and line of each problem', async () => {
  const cli = commandWith();
  const bad = folderWith({ ...GOOD, 'c.yaml': `# Again\n${CRM.replace('[shop]', '[shoe]')}` });
  const [valid, invalid, syntax, none] = await Promise.all([
    cli.text('validate', folderWith(GOOD)),
    cli.run('validate', bad),
    cli.run('validate', folderWith({ ...GOOD, 'z.yaml': '\na: [' })),
    cli.run('validate', scratchFolder()),
  ]);
  expect(valid).toBe('Valid: 1 source, 1 integration, 0 blueprints.\n');
  expect(invalid.code).toBe(1);
  expect(invalid.stderr.replaceAll(`${bad}/`, '').split('\n')).toEqual([
    'integrations.0.sources.0: No source is named "shoe". Did you mean "shop"? (c.yaml, line 4, column 15)',
    'integrations.0.name: The name "crm" is already used on line 3 of c.yaml. (team/b.yml, line 2, column 5)',
    '',
  ]);
  expect(syntax).toMatchObject({ code: 1, stderr: expect.stringMatching(/Invalid YAML.*z\.yaml, line 2/) });
  expect(none).toMatchObject({ code: 1, stderr: expect.stringContaining('no .yaml') });
});

test('applies several files as one, all or nothing', async () => {
  const { cli } = await setUp();
  const folder = folderWith(GOOD);
  const refused = await cli.run('apply', folder, fileWith('sources: [{ name: x, type: htp }]', 'bad.yaml'));
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('bad.yaml, line 1') });
  expect(await cli.text('apply', '--prune', folder, join(folder, 'a.yaml'))).toContain('Applied 2 changes.');
});

test('a read key plans, with the effect of each change and a code for drift, and sees no masked value', async () => {
  const config = (token, changes = {}, source = {}) => ({
    sources: [{ name: 'shop', type: 'http', ...source }],
    integrations: ['a', 'b', 'c', 'd', 'e'].map((name) => ({
      name,
      sources: ['shop'],
      enabled: false,
      destination: { type: 'webhook', url: `https://example.com/?t=${token}` },
      ...changes,
    })),
  });
  const { sluice } = await setUp(config('hunter2'));
  await sluice.send('shop', [{ event: 'Ping' }, { event: 'Ping' }, { event: 'Sale', total: 1 }]);
  const reader = commandFor({ url: sluice.url, token: (await sluice.createKey('READ')).token }, { inProcess: false });
  const plan = (given, ...more) =>
    reader.run('apply', '--plan', '--exit-code', ...more, fileWith(JSON.stringify(given)));
  const narrower = config(
    'other',
    { filters: { field: 'total', operator: 'is_set' } },
    { filters: { exclude: [{ type: 'event-type', pattern: 'Sale' }] } },
  );
  const [same, hidden, rules, later, applied] = await Promise.all([
    plan(config('hunter2')),
    plan(config('other')),
    plan(narrower),
    plan(narrower, '--since', '2999-01-01'),
    reader.run('apply', fileWith(JSON.stringify(narrower))),
  ]);
  expect([same, hidden, rules, applied].map(({ code }) => code)).toEqual([0, 0, 5, 4]);
  expect(hidden).toEqual(same);
  expect(same.stderr).toContain('Masked values were not compared in a, b, c, d, e.');
  expect(rules.stdout).toContain('shop\n  Of 3 stored events, this would have blocked 1 more and allowed 0 more.\n');
  expect(rules.stdout.match(/blocked 2 more and allowed 0 more, and made 1 call instead of 3\./g)).toHaveLength(5);
  expect(later.stdout).toContain('Of 0 stored events');
  expect(hidden.stdout + rules.stdout).not.toContain('hunter2');
});
