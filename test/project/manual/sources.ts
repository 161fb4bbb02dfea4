// The examples that read from another service. GitHub and Jira are fakes, and Kafka is librdkafka's mock cluster.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { json, startBroker, valuesOf } from '../../brokers/support.js';
import { fileWith } from '../../cli/support.js';
import { EXAMPLES } from '../../examples/support.js';
import { startFakeJira } from '../../fakes/jira/fakeJira.js';
import { startGitHub } from '../../sources/github/harness.js';
import { startSluice } from '../../support/server.js';
import { example, linesOf, swap } from './blocks.js';
import { serverAndShell } from './shell.js';

const HOUR = 3_600_000;

/** A server and the fakes. `local` points a configuration at them, and `poll` reads what has happened there. */
async function withServices() {
  const { sluice, shell } = await serverAndShell();
  const [github, jira] = [await startGitHub(), await startFakeJira({ now: Date.now() })];
  onTestFinished(() => jira.close());
  const app = Object.assign(github.repository('acme/app'), { collaborators: { mira: 'WRITE' } });
  const secrets = { 'github-token': github.token, 'jira-token': jira.credential };
  for (const [name, value] of Object.entries(secrets)) await sluice.setSecret(name, value);
  const pass = () => [github, jira].forEach((fake) => fake.advance(HOUR));
  pass();

  function local(yaml) {
    const config = parse(yaml);
    for (const source of config.sources) {
      source.configuration.baseUrl = { github: github.baseUrl, jira: jira.configuration.baseUrl }[source.type];
      source.pollInterval = 0;
    }
    return config;
  }
  async function poll(id) {
    pass();
    await sluice.mutate(`mutation { pollEventSource(input: { sourceId: "${id}" }) { userErrors { message } } }`);
  }
  const woken = async () => (await sluice.deliveries()).map(({ issueRef }) => issueRef);
  return { sluice, shell, github, jira, app, secrets, local, poll, woken };
}

const limitsOf = async (sluice) =>
  (await sluice.query('{ integration(id: "agent") { allowances { guard } } }')).allowances.map(({ guard }) => guard);

const laptopAgent = () => readFileSync(join(EXAMPLES, 'laptop-agent/sluice.yaml'), 'utf8');

example('README.md', 'only someone with write access wakes the agent', ['blueprint: ai-agent'], async (yaml) => {
  const { sluice, app, local, poll, woken } = await withServices();
  await sluice.apply(local(yaml));
  for (const login of ['stranger', 'mira']) app.openIssue(login, { body: '@acme-agent go' });
  await poll('repos');
  await expect.poll(woken).toEqual(['acme/app#2']);
  expect(await limitsOf(sluice)).toEqual(['perIssue', 'budget', 'spend']);
});

example('docs/recipes.md', "a team's guards fit the example's agent", ['timeZone:'], async (guards) => {
  const { sluice, local } = await withServices();
  const config = local(laptopAgent());
  Object.assign(config.integrations[0], parse(guards));
  await sluice.apply(config);
  expect(await limitsOf(sluice)).toEqual(['perIssue', 'budget', 'spend', 'spend']);
});

example('examples/laptop-agent/README.md', 'the commands start an agent', ['sluice consume'], async (commands) => {
  const { shell, jira, secrets, local, poll } = await withServices();
  const config = local(laptopAgent());
  config.integrations[0].guards.debounce = { quiet: '1ms' };
  fileWith(JSON.stringify(config), 'sluice.yaml', shell.folder);
  copyFileSync(join(EXAMPLES, 'laptop-agent/agent.mjs'), join(shell.folder, 'agent.mjs'));
  const lines = linesOf(commands);
  const consume = lines.pop()!;
  for (const line of lines) await shell.run(line, { input: secrets[line.split(' ')[3]!] });
  const { output } = shell.start(consume);
  jira.change(jira.createIssue({ by: 'visitor' }), { by: '712020-lead', labels: ['agent-task'] });
  await poll('tickets');
  await expect.poll(() => output.stdout).toBe('Working on PROJ-1: issue-labeled by 712020-lead\n');
});

example('docs/github.md', "only the team's events pass", ['type: github', 'user.teams'], async (source, filters) => {
  const { sluice, github, app, local, poll, woken } = await withServices();
  github.teams = { 'acme/platform': { members: ['ann'] } };
  await sluice.apply({ ...local(source), integrations: [{ name: 'agent', sources: ['app'], ...parse(filters) }] });
  for (const login of ['stranger', 'ann']) app.openIssue(login);
  await poll('app');
  await expect.poll(woken).toEqual(['acme/app#2']);
});

example('docs/polling.md', 'a dry run counts calls, and stores nothing', ['sluice dry-run'], async (command) => {
  const { sluice, shell, github, app, local } = await withServices();
  const config = local(`
    sources: [{ name: app, type: github, secretName: github-token, configuration: { owner: acme, name: app } }]
    integrations: [{ name: agent, sources: [app] }]`);
  fileWith(JSON.stringify(config), 'sluice.yaml', shell.folder);
  for (const login of ['renovate[bot]', 'ann']) app.openIssue(login);
  github.advance(HOUR);
  expect(await shell.run(command)).toMatch(/1 allowed, 1 blocked.*\nagent would make 1 call /);
  expect(await sluice.events()).toEqual([]);
});

example(
  'docs/jira.md',
  'the source polls its project, and custom data names its type',
  ['type: jira', 'webhookEvent'],
  async (yaml, data) => {
    const { sluice, jira, local, poll } = await withServices();
    // The fake has no issue types.
    await sluice.apply(local(swap(yaml, { 'issuetype = Bug': 'project = PROJ' })));
    const { id, key } = jira.createIssue({ by: 'ann' });
    await poll('tracker');
    await sluice.send('tracker', swap(data, { '{{issue.id}}': id, '{{issue.key}}': key }));
    await expect
      .poll(() => sluice.events())
      .toMatchObject(['issue-created', 'sla-breached'].map((eventType) => ({ eventType, issueRef: 'PROJ-1' })));
  },
);

example('docs/brokers.md', 'a Kafka message reaches NATS', ['type: kafka'], async (yaml) => {
  const [kafka, nats, sluice] = await Promise.all([startBroker('kafka'), startBroker('nats'), startSluice()]);
  const [input, output] = [await kafka.topic(), await nats.topic()];
  const [from, to]: any[] = [input.source.configuration, output.destination];
  const arrived = await output.follow();
  await sluice.apply(
    swap(yaml, {
      'kafka:9092': from.brokers[0],
      'topic: clicks': `topic: ${from.topic}`,
      'nats://nats:4222': to.servers[0],
      'subject: crm': `subject: ${to.subject}`,
    }),
  );
  await input.write([json({ event: 'Click' })]);
  await expect.poll(() => valuesOf(arrived)).toEqual([{ event: 'Click' }]);
});
