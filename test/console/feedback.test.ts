import { expect, test } from 'vitest';
import { commandFor } from '../cli/support.js';
import { TIMES } from '../feedback/rig.js';
import { startGitHub } from '../polling/services.js';
import { freshEnvironment } from '../support/database.js';
import { startSluice } from '../support/server.js';
import { timings } from '../support/timings.mjs';
import { openConsole, save, see } from './browser.js';

test('feedback is switched on under Settings, and the page and the CLI say when it cannot write', async () => {
  const github = await startGitHub();
  const sluice = await startSluice(await freshEnvironment(timings(TIMES)));
  github.fake.viewerMayWrite = false;
  await sluice.setSecret('token', github.credential);
  const settings = { configuration: github.configuration, secretName: 'token', pollInterval: 0 };
  const { webhookSecret } = await sluice.createSource('app', 'GITHUB', settings);
  await sluice.apply({ integrations: [{ name: 'agent', sources: ['app'] }] });
  const page = await openConsole(sluice, '/integrations/agent/settings');
  await page.getByRole('switch', { name: 'Keep one comment' }).check();
  await save(page);

  github.open();
  for (const { body, headers } of github.webhooks(webhookSecret)) await sluice.post('/ingest/app', body, headers);
  const fix = /acme\/app#1 could not be written.*read and write access/;
  await see(page, fix);
  expect(await commandFor(sluice).run('integrations', 'show', 'agent')).toMatchObject({
    stdout: expect.stringContaining('feedback: true'),
    stderr: expect.stringMatching(fix),
  });
});
