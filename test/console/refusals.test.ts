import { test } from 'vitest';
import { startSluice } from '../support/server.js';
import { link, openConsole, panel, see } from './browser.js';

test('a source that refuses requests needs attention, and its page counts them and its duplicates', async () => {
  const sluice = await startSluice();
  await sluice.createSource('shop');
  await sluice.send('shop', [{ messageId: 'a' }, { messageId: 'a' }]);
  for (const key of ['old', 'older']) await sluice.as(key).send('shop', {});
  const page = await openConsole(sluice);
  await link(panel(page, 'Needs attention'), 'shop').click();
  await see(panel(page, 'Refused requests'), /2 × wrong key/);
  await see(panel(page, 'Health'), /^1, the last/);
});
