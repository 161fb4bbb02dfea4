// A command for `sluice consume`. It reports what it was given, waits for the file `waitFor`, and ends with `codes`.
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const input = await text(process.stdin);
const environment = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('SLUICE_')));
console.log(JSON.stringify({ input, environment, args: process.argv.slice(2) }));

const { waitFor, codes = [] } = JSON.parse(input);
while (waitFor && !existsSync(waitFor)) await sleep(20);
process.exitCode = codes[process.env.SLUICE_ATTEMPT - 1] ?? 0;
