// Starting Node and loading the client take far longer than a command's own work.
import { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { vi } from 'vitest';
import { runProgram } from '../../src/cli/program.js';

/** Each borrows the process's environment, streams and exit code. */
const oneAtATime = pLimit(1);

/** Runs the real command tree in this process. */
export function callSluice(args: string[], environment: Record<string, string>, input: string | Buffer) {
  return oneAtATime(async () => {
    const output = { stdout: '', stderr: '' };
    const spies = [
      vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from(Buffer.from(input)) as any),
      ...(['stdout', 'stderr'] as const).map((name) =>
        vi.spyOn(process[name], 'write').mockImplementation((text) => ((output[name] += text), true)),
      ),
    ];
    for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
    try {
      await runProgram(args);
      return { code: process.exitCode ?? 0, ...output };
    } finally {
      process.exitCode = undefined;
      vi.unstubAllEnvs();
      for (const spy of spies) spy.mockRestore();
    }
  });
}
