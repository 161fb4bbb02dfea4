import { expect, test } from 'vitest';
import { setUp } from './rig.js';
import { startJira } from './services.js';

test("a Jira Cloud secret on a source set to Data Center is told apart from a token that's wrong", async () => {
  const rig = await setUp(startJira());
  await rig.edit({ configuration: { ...rig.service.configuration, deployment: 'data-center' } });
  expect(await rig.poll()).toMatchObject({
    fault: 'BAD_SETTINGS',
    message: expect.stringContaining('Check the secret and deployment.'),
  });
  expect(rig.fake.requests).toEqual([]);
});
