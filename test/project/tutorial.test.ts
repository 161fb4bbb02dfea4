import { test } from 'vitest';
import { followTutorial } from '../../scripts/install/tutorial.mjs';
import { link, openConsole, panel, see } from '../console/browser.js';

test('the tutorial leads from a clone to a guarded agent, and says why an issue did not wake it', async () => {
  await followTutorial('clone', process.cwd(), async (server) => {
    const page = await openConsole(server);
    await link(page, 'Activity').click();
    await page.getByRole('searchbox').fill('https://github.com/acme/app/issues/43');
    await see(panel(page, 'acme/app#43'), /Its delivery is held\. spend/);
    await page.getByRole('searchbox').fill('https://github.com/acme/app/issues/42');
    await see(panel(page, 'acme/app#42'), /user\.login is one of \["mona"\], ignoring case \(found "stranger"\)/);
    await page.close();
  });
});
