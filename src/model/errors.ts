/** Where in the user's input something is: keys and list positions, outermost first. */
export type Path = readonly (string | number)[];

export interface Problem {
  message: string;
  path: Path;
}

/** The user's input is wrong. The message is safe to show, and says what was expected. */
export class InputError extends Error {
  readonly problems: readonly Problem[];

  constructor(problem: string | readonly Problem[], path: Path = []) {
    const problems = typeof problem === 'string' ? [{ message: problem, path }] : problem;
    super(problems.map(describeProblem).join('\n'));
    this.problems = problems;
  }
}

/** Input past one of the stated limits. */
export class LimitError extends InputError {}

/** A queue is full. The caller should try again shortly; nothing was stored. */
export class OverloadError extends Error {}

/** The database takes no writes from this process. The message says why, and is safe to show. */
export class UnavailableError extends Error {}

export function refuse(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new InputError(problems);
}

/** Problems of a part, as those of the whole. */
export function placedAt(parent: Path, problems: readonly Problem[]): Problem[] {
  return problems.map(({ message, path }) => ({ message, path: [...parent, ...path] }));
}

export function describeProblem({ message, path }: Problem): string {
  return path.length > 0 ? `${path.join('.')}: ${message}` : message;
}

/** Only the message: errors from HTTP clients carry credentials in their other fields. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
