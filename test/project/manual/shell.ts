import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { scratchFolder } from '../../support/database.js';
import { BUILT_CLI } from '../../support/process.js';
import { startSluice } from '../../support/server.js';

/** The address that the manual gives a server. */
export const USUAL_URL = 'http://127.0.0.1:4000';

/**
 * A reader's shell in an empty folder, with `sluice` installed. `docker` and `kubectl` only keep what they are given,
 * in the files of those names in `folder`.
 */
export function openShell(variables = {}) {
  const [folder, bin] = [scratchFolder(), scratchFolder()];
  const keep = (
    name,
  ) => `for a; do case $a in --from-env-file=*) cat "\${a#*=}";; -) cat;; esac; done >>"${folder}/${name}"
    echo "${name} $*" >>"${folder}/${name}"`;
  const programs = {
    sluice: `exec "${process.execPath}" "${BUILT_CLI}" "$@"`,
    // As on a terminal.
    jq: `PATH="${process.env.PATH}" exec jq --unbuffered "$@"`,
    docker: keep('docker'),
    kubectl: keep('kubectl'),
  };
  for (const [name, text] of Object.entries(programs))
    writeFileSync(join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: folder, npm_config_update_notifier: 'false', ...variables };

  /** For commands that go on until they are stopped. */
  function start(commands: string, { input = '', cwd = folder, ...more }: Record<string, string> = {}) {
    const args = ['--norc', '-e', '-o', 'pipefail', '-O', 'expand_aliases', '-c', commands];
    // In a process group of its own, so that all of a pipeline can be ended.
    const child = spawn('bash', args, { cwd, env: { ...env, ...more }, detached: true });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.on('error', () => {}).end(input);
    const closed = once(child, 'close');
    onTestFinished(async () => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, 'SIGKILL');
      await closed;
    });
    return { output, closed };
  }

  /** Standard output. Any exit code but 0 fails the test. */
  async function run(...given: Parameters<typeof start>): Promise<string> {
    const { output, closed } = start(...given);
    const [code] = await closed;
    expect(code, given[0] + output.stderr).toBe(0);
    return output.stdout;
  }
  return { folder, env, start, run };
}

/** A server with this configuration, and a shell with its settings. */
export async function serverAndShell(config?) {
  const sluice = await startSluice();
  if (config) await sluice.apply(config);
  return { sluice, shell: openShell({ ...sluice.environment, SLUICE_URL: sluice.url, SLUICE_TOKEN: sluice.token }) };
}
