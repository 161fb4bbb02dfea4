import type { Path } from '../model/errors.js';
import type { Subject } from '../model/event.js';
import { LIMITS } from '../model/limits.js';
import { Budget, overLimit } from './budget.js';
import { compileTemplate } from './template/executor.js';
import { textOf } from './template/values.js';

/**
 * A Go template that yields plain text. Every value goes through `escape`, and the template's own text does not.
 * Compiling throws an `InputError` and rendering an `Error`, both with the line and column.
 */
export function compileTextTemplate(
  source: string,
  path: Path,
  escape: (text: string) => string,
): (subject: Subject) => string {
  const render = compileTemplate(source, path);
  return (subject) => {
    const budget = new Budget();
    let output = '';
    let bytes = 0;
    const write = (text: string): void => {
      bytes += Buffer.byteLength(text);
      if (bytes > LIMITS.requestBytes) throw overLimit('The output is', LIMITS.requestBytes, 'bytes');
      output += text;
    };
    render(subject, { text: write, value: (value) => write(escape(textOf(value, budget))) }, budget);
    return output;
  };
}
