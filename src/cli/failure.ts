import { SluiceError, type ErrorCode } from '../client/errors.js';
import { describeProblem, InputError, messageOf } from '../model/errors.js';
import { note } from './terminal/output.js';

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

const ADVICE: Partial<Record<ErrorCode, string>> = {
  UNAUTHENTICATED: ' Check SLUICE_TOKEN.',
  UNEXPECTED_ANSWER: ' Check SLUICE_URL.',
};

function exitCodeOf({ code, temporary }: SluiceError): number {
  if (code === 'UNAUTHENTICATED' || code === 'FORBIDDEN') return EXIT.denied;
  return temporary ? EXIT.unavailable : EXIT.refused;
}

/** Whether the user's input is to blame, as it is not for a source that is missing or disabled. */
export function isBadInput(error: unknown): error is InputError {
  if (error instanceof SluiceError) return error.code === 'BAD_USER_INPUT' || error.code === 'LIMIT_EXCEEDED';
  return error instanceof InputError;
}

export function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof SluiceError) {
    const lines = error.problems.map((problem) => describeProblem(problem) + (ADVICE[error.code] ?? ''));
    return new Failure(exitCodeOf(error), ...lines);
  }
  const lines = error instanceof InputError ? error.problems.map(describeProblem) : messageOf(error).split('\n');
  return new Failure(EXIT.refused, ...lines);
}

export function fail(error: unknown): void {
  const { lines, exitCode } = failureOf(error);
  note(...lines);
  process.exitCode = exitCode;
}

/** Runs `work`, and starts each of the problems that it finds in the user's input with `place`. */
export async function within<Result>(place: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!isBadInput(error)) throw error;
    throw new InputError(
      error.problems.map((problem) => ({ message: `${place}: ${describeProblem(problem)}`, path: [] })),
    );
  }
}
