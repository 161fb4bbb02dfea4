import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startReceiver } from '../fakes/receiver.js';
import { freshEnvironment } from '../support/database.js';
import { startSluice } from '../support/server.js';
import { commandFor, commandWith, setUp } from './support.js';

/** Exit codes are the subject here. */
const processFor = (server) => commandFor(server, { inProcess: false });

async function localServer() {
  const sluice = await startSluice(await freshEnvironment({ SLUICE_ADMIN_TOKEN: undefined }));
  return { sluice, local: { SLUICE_DATA_DIR: sluice.environment.SLUICE_DATA_DIR } };
}

test("needs no set-up on the server's own machine", async () => {
  const { sluice, local } = await localServer();
  await sluice.createSource('shop');
  expect(await commandWith(local).json('sources', 'list')).toMatchObject([{ name: 'shop' }]);
  expect(await commandWith(local).text('token')).toBe(`${sluice.token}\n`);
});

test('never sends the admin token to another address', async () => {
  const { sluice, local } = await localServer();
  const other = await startReceiver();
  onTestFinished(other.close);
  for (const settings of [local, { ...local, SLUICE_ADMIN_TOKEN: sluice.token }]) {
    const result = await commandWith({ ...settings, SLUICE_URL: other.url }).run('export');
    expect(result).toMatchObject({ code: 4, stderr: `Set SLUICE_TOKEN to a key for ${other.url}.\n` });
  }
  expect(other.connections).toBe(0);
  await commandWith({ ...local, SLUICE_URL: `${sluice.url}/graphql` }).text('export');
});

test('tells a wrong key, a weak key and a stopped server apart, in one line each', async () => {
  const { sluice, cli } = await setUp();
  const reader = await sluice.createKey('READ');
  const oneLine = (pattern) => expect.stringMatching(new RegExp(`^.*${pattern}.*\\n$`));
  const wrong = processFor({ url: sluice.url, token: 'not-a-key' });
  expect(await wrong.run('export')).toMatchObject({ code: 4, stderr: oneLine('Check SLUICE_TOKEN') });
  expect(await processFor({ ...sluice, ...reader }).run('keys', 'list')).toMatchObject({ code: 4 });
  await sluice.close();
  expect(await cli.run('tail', '--after', '0')).toMatchObject({ code: 3, stderr: oneLine('Cannot reach Sluice') });
});

test('says so when the address is not Sluice, or there is none', async () => {
  const other = await startReceiver({ body: '<html>' });
  onTestFinished(other.close);
  const { code, stderr } = await processFor({ url: other.url, token: 'key' }).run('export');
  expect([code, stderr]).toEqual([3, expect.stringContaining('Check SLUICE_URL')]);
  expect(await commandWith().run('export')).toMatchObject({ code: 3, stderr: expect.stringContaining('sluice serve') });
});

test('prints its version, and ends with code 2 on wrong usage', async () => {
  const cli = commandWith();
  expect(await cli.text('--version')).toBe(`${JSON.parse(readFileSync('package.json', 'utf8')).version}\n`);
  expect(await cli.run('tial')).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean tail?') });
});
