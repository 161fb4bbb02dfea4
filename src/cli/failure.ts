import { describeProblem, InputError, messageOf } from '../model/errors.js';

export const EXIT = { refused: 1, usage: 2, unavailable: 3, denied: 4, differs: 5 } as const;

/** Ends a command with a message and one of the documented exit codes. */
export class Failure extends Error {
  readonly exitCode: number;
  readonly lines: readonly string[];

  constructor(exitCode: number, ...lines: string[]) {
    super(lines.join(' '));
    this.exitCode = exitCode;
    this.lines = lines;
  }
}

export function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const lines = error instanceof InputError ? error.problems.map(describeProblem) : messageOf(error).split('\n');
  return new Failure(EXIT.refused, ...lines);
}

/** Runs `work`, and starts each of the problems that it finds in the user's input with `place`. */
export async function within<Result>(place: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      error.problems.map((problem) => ({ message: `${place}: ${describeProblem(problem)}`, path: [] })),
    );
  }
}
