import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { clientOf } from './client.js';
import { freshEnvironment } from './database.js';
import { V8_FLAGS } from './v8Flags.js';

export const BUILT_CLI = join(import.meta.dirname, '../../dist/cli/main.js');
/** The same, but quicker to start, if bundle.ts has made one. */
const { TEST_BUNDLE } = process.env;
const CLI = TEST_BUNDLE ? join(TEST_BUNDLE, 'main.js') : BUILT_CLI;
const SERVE_WITH_TIMINGS = TEST_BUNDLE ? join(TEST_BUNDLE, 'serve.js') : join(import.meta.dirname, 'serve.mjs');

/** Add this to an environment to have the command take its output for a terminal. */
export const ON_A_TERMINAL = { NODE_OPTIONS: '--import=data:text/javascript,process.stdout.isTTY=true' };

/** Runs the built command with only the given environment. It is killed after the test if it is still running. */
export function runSluice(args: string[], environment = {}, command = CLI) {
  const child = spawn(process.execPath, [...V8_FLAGS, command, ...args], {
    env: { PATH: process.env.PATH, ...environment },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const exited = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  const kill = (signal: NodeJS.Signals = 'SIGKILL') => (child.kill(signal), exited);
  onTestFinished(() => kill().then(() => {}));

  /** Resolves with the first match on standard output, and rejects if the process ends first. */
  const printed = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output.stdout);
        if (match) resolve(match);
      };
      look();
      child.stdout.on('data', look);
      void exited.then(({ stderr }) => reject(new Error(`sluice ended without printing ${pattern}: ${stderr}`)));
    });
  return { child, output, exited, kill, printed };
}

/** The built server as a process, with an admin client. Pass an earlier one's `environment` to start on the same data. */
export async function spawnSluice(environment?: Record<string, string | undefined>, command?: string) {
  environment ??= await freshEnvironment();
  command ??= environment.TEST_TIMINGS ? SERVE_WITH_TIMINGS : CLI;
  const running = runSluice(['serve'], environment, command);
  const [, url] = await running.printed(/listening on (\S+)\n/);
  return { ...clientOf(url!, environment.SLUICE_ADMIN_TOKEN ?? ''), ...running, environment };
}
