// Types the commands of docs/tutorial.md into one shell, and waits for the output that the page shows after them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const PAGE = readFileSync(new URL('../../docs/tutorial.md', import.meta.url), 'utf8');
export const STEPS = [...PAGE.matchAll(/```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?/gs)].map(
  ([, commands, output = '']) => ({
    commands,
    output,
    shown: output.split('…').map((part) => part.trim()),
  }),
);
/** This only ends a run that hangs. */
const PATIENCE = 120_000;

function openShell(cwd, scratch) {
  const env = { PATH: process.env.PATH, TMPDIR: scratch };
  // In a process group of its own, so that a failure can end what it left in the background.
  const child = spawn('bash', ['-e', '-O', 'expand_aliases'], { cwd, env, detached: true });
  const closed = once(child, 'close');
  const deadline = Date.now() + PATIENCE;
  let screen = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (screen += text));

  async function until(isReady, awaited) {
    while (!(await isReady())) {
      assert.ok(child.exitCode === null && Date.now() < deadline, `Waited for ${awaited} after:\n${screen}`);
      await sleep(25);
    }
  }

  /** Gives what the commands printed. They come from a file, so that none can read the next as its input. */
  async function type(commands) {
    const from = screen.length;
    writeFileSync(join(scratch, 'step.sh'), commands);
    child.stdin.write('. "$TMPDIR/step.sh" </dev/null\necho "[done]"\n');
    await until(() => screen.includes('[done]', from), `the end of ${commands}`);
    return screen.slice(from, screen.indexOf('[done]', from));
  }

  async function follow({ commands, shown }) {
    const from = screen.length;
    const isShown = () => shown.every((part) => screen.includes(part, from));
    if (commands.startsWith('sluice explain')) {
      // Events are decided in the background, so a question can come too early. An unseen issue gives exit code 1.
      await until(() => type(`${commands.trim()} || true`).then(isShown), shown.join('…'));
    } else {
      await type(commands);
      await until(isShown, shown.join('…'));
    }
  }

  async function close() {
    if (child.stdout.readable) process.kill(-Number(child.pid), 'SIGKILL');
    await closed;
  }
  return { type, follow, close, url: () => /listening on (\S+)/.exec(screen)[1] };
}

async function askByMcp(settings) {
  const [, subject] = /"Why did\s(\S+)/.exec(PAGE);
  const client = new Client({ name: 'tutorial', version: '1' });
  await client.connect(new StdioClientTransport(JSON.parse(settings).mcpServers.sluice));
  const { content } = await client.callTool({ name: 'explain', arguments: { subject } }).finally(() => client.close());
  assert.match(content[0].text, /Its delivery is held\. spend/);
}

/**
 * `folder` is where `npm ci` has made a `clone` ready, or where `npm install` has put the `package`.
 * `inConsole` gets the server's `url` and `token` where the reader opens the console.
 */
export async function followTutorial(way, folder, inConsole = async (_server) => {}) {
  const [clone, installed, ...steps] = STEPS;
  const scratch = mkdtempSync(join(tmpdir(), 'sluice-tutorial-'));
  const shell = openShell(folder, scratch);
  try {
    await shell.type({ clone, package: installed }[way].commands.replace(/^npm .*/, ''));
    const mcpStep = steps.findIndex(({ commands }) => commands.includes('mcp.json'));
    for (const step of steps.slice(0, mcpStep + 1)) await shell.follow(step);
    await inConsole({ url: shell.url(), token: (await shell.type('cat data/admin-token')).trim() });
    await askByMcp(await shell.type('cat mcp.json'));
    for (const step of steps.slice(mcpStep + 1)) await shell.follow(step);
    // The last step has stopped everything that the others started.
    await shell.type('wait');
  } finally {
    await shell.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}
