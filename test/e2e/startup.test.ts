import { expect, test } from 'vitest';
import { unmigratedEnvironment } from '../support/database.js';
import { ON_A_TERMINAL, runSluice, spawnSluice } from '../support/process.js';

test('a start on a terminal prints both addresses with a sign-in link', async () => {
  const sluice = await spawnSluice(await unmigratedEnvironment({ SLUICE_ADMIN_TOKEN: undefined, ...ON_A_TERMINAL }));
  const [, token] = await sluice.printed(/Console +http\S+#token=(\S+)\n +GraphiQL +http\S+\/graphql[^]*Next: /);
  expect(await sluice.as(token).query('{ viewer { role } }')).toEqual({ role: 'ADMIN' });
});

test('even the first start keeps the admin token out of collected output, and says how to get it', async () => {
  const sluice = await spawnSluice(await unmigratedEnvironment({ SLUICE_ADMIN_TOKEN: undefined }));
  await sluice.printed(/`sluice token`[^]*Next: /);
  const token = (await runSluice(['token'], sluice.environment).exited).stdout.trim();
  expect(await sluice.as(token).query('{ viewer { role } }')).toEqual({ role: 'ADMIN' });
  expect(sluice.output.stdout + sluice.output.stderr).not.toContain(token);
});

test('a second process on one SQLite folder is refused, and the first goes on', async () => {
  const first = await spawnSluice(await unmigratedEnvironment({ DATABASE_URL: undefined }));
  expect(await runSluice(['serve'], first.environment).exited).toMatchObject({
    code: expect.toSatisfy(Boolean),
    stderr: expect.stringContaining('Another Sluice process'),
  });
  expect(await first.createSource('shop')).toMatchObject({ name: 'shop' });
});

test('every wrong setting is named at start', async () => {
  const wrong = {
    PORT: 'http',
    SLUICE_ADMIN_TOKEN: 'short',
    DATABASE_URL: 'mysql://x',
    SLUICE_ALLOW_NETWORKS: '10.0.0.0/99',
    SLUICE_PUBLIC_URL: 'example.com',
  };
  const { code, stderr } = await runSluice(['serve'], await unmigratedEnvironment(wrong)).exited;
  expect(code).not.toBe(0);
  for (const name of Object.keys(wrong)) expect(stderr).toContain(name);
  expect(stderr).not.toMatch(/\n +at /);
});
