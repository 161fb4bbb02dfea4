import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { parseStored } from '../../src/model/json/json.js';
import { freshEnvironment, scratchFolder } from '../support/database.js';
import { runSluice } from '../support/process.js';
import { startSluice } from '../support/server.js';
import { callSluice } from './inProcess.js';

/** These take over the signals or standard input of the process that runs them. */
const NEEDS_A_PROCESS = ['tail', 'listen', 'consume', 'mcp'];

/** The built command with these settings, and a data folder of its own unless they name one. */
export function commandWith(settings = {}, { inProcess = false } = {}) {
  const environment = { SLUICE_DATA_DIR: scratchFolder(), ...settings };
  const start = (...args: string[]) => runSluice(args, environment);

  function pipe(input: string | Buffer, ...args: string[]) {
    if (inProcess && !NEEDS_A_PROCESS.includes(args[0]!)) return callSluice(args, environment, input);
    const { child, exited } = start(...args);
    child.stdin.on('error', () => {}).end(input);
    return exited;
  }
  const run = (...args: string[]) => pipe('', ...args);

  /** Standard output. Any exit code but 0 fails the test. */
  async function text(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await run(...args);
    expect(code, stderr + stdout).toBe(0);
    return stdout;
  }
  const json = async (...args: string[]): Promise<any> => parseStored(await text(...args, '--json'));
  return { start, pipe, run, text, json };
}

/** The command as a client of this server. By default only `start` gives it a process of its own. */
export function commandFor({ url, token }, { inProcess = true } = {}) {
  return commandWith({ SLUICE_URL: url, SLUICE_TOKEN: token }, { inProcess });
}

export async function setUp(config?) {
  const sluice = await startSluice(await freshEnvironment());
  if (config) await sluice.apply(config);
  return { sluice, cli: commandFor(sluice) };
}

/** Starts a server that has been closed again, at the address that it had. */
export function reopen({ environment, url }) {
  return startSluice({ ...environment, PORT: new URL(url).port });
}

export function fileWith(content: string | Buffer, name = 'file', folder = scratchFolder()) {
  const path = join(folder, name);
  writeFileSync(path, content);
  return path;
}

/** Stands before a server's ingest route. Each of `faults` spoils one request: a status, or losing the answer. */
export async function faultyProxy(target: string, faults: (number | 'lose-answer' | null)[]) {
  const proxy = createServer(async (request, response) => {
    const body = await buffer(request);
    const fault = request.url!.startsWith('/ingest/') ? faults.shift() : null;
    if (typeof fault === 'number') {
      const headers = { 'content-type': 'application/json', 'retry-after': '1' };
      return void response.writeHead(fault, headers).end('{"error":"Not now."}');
    }
    const { host: _, connection: __, 'content-length': ___, ...headers } = request.headers as any;
    const answer = await fetch(target + request.url, { method: 'POST', headers, body });
    if (fault) response.destroy();
    else response.writeHead(answer.status, { 'content-type': 'application/json' }).end(await answer.text());
  });
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${(proxy.address() as any).port}`;
}

export const SHOP = { sources: [{ name: 'shop', type: 'http' }] };
/** Escape, a C1 control, a bidi override and a bell. */
export const HOSTILE = 'a\u001b[2Jb\u009b31mc\u202ed\u0007';
export const CONTROLS = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;
