import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { formOf } from '../../src/schema/form.js';
import { mapping } from '../../src/schema/validate.js';
import { condition } from '../../src/schema/values.js';
import { startSluice } from '../support/server.js';
import { button, choose, combobox, group, openConsole, panel, textbox } from './browser.js';

const limit = mapping({ most: z.number() });
const GUARDS = {
  amounts: z.union([limit, z.array(limit)]),
  mode: z.union([z.literal(true), z.literal('running')]),
  hours: mapping({ days: z.array(z.enum(['mon', 'tue'])), when: condition.optional() }),
};

test('guards that the console has never heard of are drawn from their descriptions, and sent as they were filled in', async () => {
  const sluice = await startSluice();
  await sluice.apply({ sources: [{ name: 'shop', type: 'http' }], integrations: [{ name: 'crm', sources: ['shop'] }] });
  const page = await openConsole(sluice, '/');
  // Saving asks for the kinds again, and that may be under way when the test ends.
  onTestFinished(() => page.unrouteAll({ behavior: 'ignoreErrors' }));
  await page.route('**/graphql', async (route) => {
    if (!route.request().postData()?.includes('query Kinds')) return route.continue();
    const json = await (await route.fetch()).json();
    for (const [name, schema] of Object.entries(GUARDS))
      json.data.kinds.guards.push({ name, title: name, about: '', example: null, form: formOf(name, schema) });
    return route.fulfill({ json });
  });
  await page.goto(`${sluice.url}/integrations/crm/guards`);
  for (const name of Object.keys(GUARDS)) await page.getByRole('switch', { name: `Use ${name}` }).press('Space');
  await textbox(page, 'Most').fill('2.5');
  await button(page, 'Add another').click();
  await textbox(group(page, 'Amounts 2'), 'Most').fill('7');
  await choose(combobox(page, 'mode'), 'true');
  await button(panel(page, 'hours'), 'Add condition').click();
  await combobox(page, 'Field').fill('a');
  await combobox(page, 'Value').fill('1');
  await choose(combobox(page, 'Days'), 'tue');
  await page.keyboard.press('Escape');
  const sent = page.waitForRequest((request) => request.postData()?.includes('mutation') ?? false);
  await button(page, 'Save').click();
  expect((await sent).postDataJSON().variables.input.guards).toEqual({
    amounts: [{ most: 2.5 }, { most: 7 }],
    mode: true,
    hours: { days: ['tue'], when: { logic: 'all', rules: [{ field: 'a', operator: 'equals', value: 1 }] } },
  });
});
