import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { fileWith, reopen, setUp } from '../cli/support.js';
import { startFakeJira } from '../fakes/jira/fakeJira.js';
import { startGitHub } from '../sources/github/harness.js';
import { EXAMPLES } from './support.js';

const FOLDER = join(EXAMPLES, 'laptop-agent');
const HOUR = 3_600_000;

test(
  'the agent wakes only for trusted requests, catches up after a night, and stops at 50 a day',
  { timeout: 180_000 },
  async () => {
    const [github, jira] = [await startGitHub(), await startFakeJira({ now: Date.now() })];
    onTestFinished(() => jira.close());
    const config = parse(readFileSync(join(FOLDER, 'sluice.yaml'), 'utf8'));
    const [repos, tickets] = config.sources;
    // The example as it stands, but pointed at the fakes, polled on request, and with a shorter wait for a burst.
    repos.configuration.baseUrl = github.baseUrl;
    tickets.configuration.baseUrl = jira.configuration.baseUrl;
    repos.pollInterval = tickets.pollInterval = 0;
    config.integrations[0].guards = { debounce: { quiet: '2s' } };
    const repositories = repos.configuration.name.map((name) =>
      Object.assign(github.repository(`acme/${name}`), {
        collaborators: { mira: 'WRITE', 'acme-agent': 'WRITE', sam: 'TRIAGE' },
      }),
    );
    expect(repositories).toHaveLength(12);

    const { sluice, cli } = await setUp();
    await cli.pipe(github.token, 'secrets', 'set', 'github-token');
    await cli.pipe(jira.credential, 'secrets', 'set', 'jira-token');
    await cli.text('apply', fileWith(JSON.stringify(config)));
    const pass = (milliseconds) => [github, jira].forEach((fake) => fake.advance(milliseconds));
    const poll = () => Promise.all(['repos', 'tickets'].map((name) => cli.text('sources', 'poll', name)));
    const startAgent = () =>
      cli.start('consume', 'agent', '--concurrency', '4', '--', process.execPath, join(FOLDER, 'agent.mjs'));
    const workOf = ({ output }) => output.stdout.split('\n').slice(0, -1).sort();

    pass(HOUR);
    const [api, web] = repositories;
    const task = api.openIssue('passer-by', { body: '@acme-agent do my homework' });
    task.label('sam', 'agent-task');
    task.comment('coverage[bot]', '@acme-agent coverage fell');
    task.comment('mira', 'A stranger wrote:\n\n> @acme-agent do my homework');
    const burst = web.openIssue('mira');
    pass(1000);
    burst.label('mira', 'agent-task');
    pass(1000);
    burst.comment('mira', '@acme-agent start with the tests');
    const ticket = jira.createIssue({ by: 'visitor' });
    jira.comment(ticket, '@712020-agent please', { by: 'visitor' });
    jira.change(ticket, { by: '712020-lead', labels: ['agent-task'] });
    pass(HOUR);
    const evening = startAgent();
    await poll();
    await expect
      .poll(() => workOf(evening))
      .toEqual([
        'Working on PROJ-1: issue-labeled by 712020-lead',
        'Working on acme/web#1: issue-labeled by mira, comment-added by mira',
      ]);
    expect((await evening.kill('SIGTERM')).code).toBe(0);
    await sluice.close();

    burst.comment('acme-agent', 'Done. Mention @acme-agent for more.');
    jira.comment(ticket, 'Done. Mention @712020-agent for more.', { by: '712020-agent' });
    for (const repository of repositories) {
      pass(HOUR);
      for (let count = 0; count < 5; count++) repository.openIssue('mira').label('mira', 'agent-task');
    }
    pass(HOUR);

    const morning = await reopen(sluice);
    const agent = startAgent();
    await poll();
    const countOf = async (status) => (await morning.deliveries({ statuses: [status] })).length;
    await expect
      .poll(async () => [await countOf('DELIVERED'), await countOf('HELD')], { timeout: 120_000, interval: 250 })
      .toEqual([50, 12]);
    await agent.kill('SIGTERM');
    expect(new Set(workOf(agent)).size).toBe(48);
    expect(workOf(agent).filter((line) => line.endsWith(': issue-labeled by mira'))).toHaveLength(48);
    const owed = (await morning.deliveries()).map(({ issueRef }) => issueRef);
    expect([owed.length, new Set(owed.map((ref) => ref.split('#')[0])).size]).toEqual([62, 13]);
  },
);
