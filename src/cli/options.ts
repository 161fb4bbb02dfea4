// What the command definitions share.
import { InvalidArgumentError, Option, type Command } from 'commander';
import { DAY, DURATION_PATTERN, milliseconds } from '../model/duration.js';
import { enumValue } from '../model/enums.js';

type Action = (...args: unknown[]) => void | Promise<void>;

/** Actions from a module that is loaded only when one of them runs, which keeps every start short. */
export function lazily<Module>(load: () => Promise<Module>): (name: keyof Module) => Action {
  return (name) =>
    async (...args) =>
      ((await load())[name] as Action)(...args);
}

/** A subcommand that prints for people, or with `--json` for scripts. */
export function reporting(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option('--json', 'print JSON');
}

export function wholeNumber(least: number, most: number = 2 ** 31 - 1): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

/** In milliseconds. Node fires a timer of 25 days or more at once. */
export function duration(text: string): number {
  const length = DURATION_PATTERN.test(text) ? milliseconds(text) : 0;
  if (length > 0 && length <= 24 * DAY) return length;
  throw new InvalidArgumentError('Expected a duration from 1ms to 24d, such as 30m.');
}

export function address(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Expected an address such as http://localhost:3000/hook.');
}

/** An age becomes the time that long ago. */
export function time(text: string): string {
  if (DURATION_PATTERN.test(text)) return new Date(Math.max(0, Date.now() - milliseconds(text))).toISOString();
  if (/^\d{4}-\d\d-\d\d(?:T.+(?:Z|[+-]\d\d:\d\d))?$/.test(text)) return text;
  throw new InvalidArgumentError(
    'Expected an age such as 7d, a date such as 2027-01-31, or an ISO time with its zone.',
  );
}

/** An option that may be repeated, or hold several values with commas between. */
export function listOption(flags: string, description: string, choices?: readonly string[]): Option {
  const about = choices ? `${description}: ${choices.join(', ')}` : description;
  return new Option(flags, about).argParser((text: string, earlier: string[] | undefined) => {
    const values = text.split(',').map((value) => value.trim());
    if (choices && !values.every((value) => choices.includes(enumValue(value))))
      throw new InvalidArgumentError(`Expected some of: ${choices.join(', ')}.`);
    return [...(earlier ?? []), ...values];
  });
}

export function jsonObject(text: string): object {
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value;
  } catch {}
  throw new InvalidArgumentError('Expected a JSON object, such as {"topic": "clicks"}.');
}
