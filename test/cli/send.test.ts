import { expect, test } from 'vitest';
import { commandFor, CONTROLS, faultyProxy, fileWith, HOSTILE, setUp, SHOP } from './support.js';

const lines = (count, fields = {}) =>
  Array.from({ length: count }, (_, n) => `${JSON.stringify({ n, ...fields })}\n`).join('');
const numbersIn = async (sluice) => (await sluice.events()).map(({ payload }) => payload.n);

test('sends every form of file in order, and keeps large integers', async () => {
  const { sluice, cli } = await setUp(SHOP);
  const files = [
    '\uFEFF# exported today\r\n{"n":1}\r\n\r\n// and one more\r\n{"n":2}',
    '[\n  {"n": 3},\n  {"n": 4}\n]\n',
    '{\n  "n": 5\n}\n{\n  "n": 9007199254740993\n}\n',
    Buffer.from('\uFEFF{"n":"é"}\r\n', 'utf16le'),
    '{"specversion":"1.0","id":"1","source":"/till","type":"sale","data":{"n":8}}\n{"n":9}',
    '{"batch":[{"type":"track","event":"Sale","userId":"u","n":10}]}',
  ];
  const receipt = await cli.json('send', 'shop', ...files.map((content) => fileWith(content)));
  expect(receipt).toEqual({ accepted: 10, duplicates: 0 });
  expect(await numbersIn(sluice)).toEqual([1, 2, 3, 4, 5, 9007199254740993n, 'é', 8, 9, 10]);
});

test('ends a comment at a carriage return alone', async () => {
  const { cli } = await setUp(SHOP);
  expect(await cli.json('send', 'shop', fileWith('# sales\r{"n":1}\r{"n":2}\r'))).toMatchObject({ accepted: 2 });
});

test('does not blame the input for an unknown source', async () => {
  const { cli } = await setUp(SHOP);
  expect(await cli.pipe(lines(1), 'send', 'shpo')).toMatchObject({
    code: 1,
    stderr: 'There is no source named "shpo".\n',
  });
});

test('splits input that holds more events than one request may', async () => {
  const { cli } = await setUp(SHOP);
  const array = `[${lines(10_001).trim().replaceAll('\n', ',')}]`;
  expect(await cli.json('send', 'shop', fileWith(array))).toEqual({ accepted: 10_001, duplicates: 0 });
  const { stdout } = await cli.pipe(lines(3, { padding: 'é'.repeat(700_000) }), 'send', 'shop');
  expect(stdout).toContain('Accepted 3 events');
});

test.each([
  ['{"n":1}\n\n{"n":,}\n', /Line 3: Invalid JSON/],
  ['{"n":1}\n{"n":2\n{"n":3}\n', /Line 2: Invalid JSON/],
  ['[{"n":1},\n7]', /Line 2: Expected an event/],
  ['```json\n{"n":1}\n```\n', /Line 1: Remove the Markdown fence/],
  ['[{"n":1},', /ends before the array does/],
  [`{"n":1}\n{"n":${HOSTILE}}`, /Line 2: Invalid JSON/],
  [Buffer.from('{"n":"é"}', 'latin1'), /Save the file as UTF-8/],
])('sends nothing from a file with a mistake, and names it: %#', async (content, message) => {
  const { sluice, cli } = await setUp(SHOP);
  const { code, stderr } = await cli.run('send', 'shop', fileWith(lines(1)), fileWith(content));
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(CONTROLS);
  expect(await sluice.events()).toEqual([]);
});

test('waits when told to, and stores nothing twice when an answer is lost', async () => {
  const { sluice } = await setUp(SHOP);
  const faults = [429, 503, 'lose-answer' as const];
  const cli = commandFor({ ...sluice, url: await faultyProxy(sluice.url, faults) });
  await cli.text('send', 'shop', fileWith(lines(3)));
  expect(faults).toEqual([]);
  expect(await numbersIn(sluice)).toEqual([0, 1, 2]);
});

test('says how to go on after a refusal half way', async () => {
  const { sluice } = await setUp(SHOP);
  const cli = commandFor({ ...sluice, url: await faultyProxy(sluice.url, [null, 409]) });
  const files = [fileWith(lines(2)), fileWith(lines(3))];
  expect(await cli.run('send', 'shop', ...files)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--skip 2'),
  });
  await cli.text('send', 'shop', '--skip', '2', ...files);
  expect(await numbersIn(sluice)).toEqual([0, 1, 0, 1, 2]);
});

test('goes on without a repeat after giving up on a batch whose answer was lost', async () => {
  const { sluice } = await setUp(SHOP);
  const cli = commandFor({ ...sluice, url: await faultyProxy(sluice.url, [null, 'lose-answer', 409]) });
  const files = [fileWith(lines(2)), fileWith(lines(3)), fileWith(lines(1))];
  const { stderr } = await cli.run('send', 'shop', ...files);
  await cli.text('send', 'shop', .../To go on, add (.*)\./.exec(stderr)![1].split(' '), ...files);
  expect(await numbersIn(sluice)).toEqual([0, 1, 0, 1, 2, 0]);
});

test('sends a line from a pipe without waiting for the pipe to close, and ends when it does', async () => {
  const { sluice, cli } = await setUp(SHOP);
  const { child, exited } = cli.start('send', 'shop');
  child.stdin.write(lines(1));
  await expect.poll(() => numbersIn(sluice)).toEqual([0]);
  child.stdin.end();
  expect(await exited).toMatchObject({ code: 0, stdout: expect.stringContaining('Accepted 1 event') });
});

test('sends saved GitHub webhooks', async () => {
  const { sluice, cli } = await setUp({ sources: [{ name: 'repos', type: 'github' }] });
  await cli.pipe('{"ref":"refs/heads/a"}\n{"ref":"refs/heads/b"}', 'send', 'repos', '--github-event', 'push');
  expect(await sluice.events()).toMatchObject([{ eventType: 'push' }, { eventType: 'push' }]);
});

test('names its own option when a GitHub source needs the kind of webhook', async () => {
  const { cli } = await setUp({ sources: [{ name: 'repos', type: 'github' }] });
  const { code, stderr } = await cli.pipe('{"ref":"refs/heads/a"}', 'send', 'repos');
  expect([code, stderr]).toEqual([2, expect.stringContaining('--github-event')]);
  expect(stderr).not.toContain('header');
});
