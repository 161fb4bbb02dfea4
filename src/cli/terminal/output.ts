// Everything that a command prints goes through here, so that no event's text can drive the terminal.
import { stringifyJson } from '../../model/json/json.js';

export interface JsonOption {
  json?: boolean;
}

const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const CLEAR_LINE = '\r\u001b[2K';

let showsProgress = false;

/** One line with its control characters written as JSON writes them, so that JSON stays JSON of the same value. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function write(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  clearProgress();
  stream.write(lines.map((line) => `${printable(line)}\n`).join(''));
}

/** Results, on standard output. */
export function print(...lines: string[]): void {
  write(process.stdout, lines);
}

/** Advice, warnings and errors, on standard error. */
export function note(...lines: string[]): void {
  write(process.stderr, lines);
}

export function printText(text: string): void {
  write(process.stdout, text.trimEnd().split('\n'));
}

export function printJson(value: unknown): void {
  printText(stringifyJson(value, 2));
}

/** Prints `value` for a script, or has `forPeople` show it. */
export function report(options: JsonOption, value: unknown, forPeople: () => void): void {
  if (options.json) printJson(value);
  else forPeople();
}

/** A line that the next output replaces. It shows only on a terminal. */
export function showProgress(text: string): void {
  if (!process.stderr.isTTY) return;
  process.stderr.write(CLEAR_LINE + printable(text));
  showsProgress = true;
}

function clearProgress(): void {
  if (showsProgress) process.stderr.write(CLEAR_LINE);
  showsProgress = false;
}

export function counted(count: number, one: string, many: string = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

/** A member of one of the API's enums, such as `rate limited`. */
export function inWords(member: string): string {
  return member.toLowerCase().replaceAll('_', ' ');
}

/** An API time to the second, such as `2027-01-31T14:05:00Z`. */
export function moment(time: string | null | undefined): string {
  return time?.replace(/\.\d+Z$/, 'Z') ?? '';
}
