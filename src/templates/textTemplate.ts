import type { Path } from '../model/errors.js';
import type { RuleInput } from '../model/event.js';
import { LIMITS } from '../model/limits.js';
import { compileTemplate, type Writer } from './go/executor.js';
import { textOf } from './go/values.js';
import { tooLarge } from './output.js';
import { WorkLimit } from './workLimit.js';

/** Gives the values as they are to be written. Value n stands between the template's own texts n and n + 1. */
export type Escape = (values: string[], texts: string[]) => string[];

/**
 * A Go template that yields plain text. Every value goes through `escape`, and the template's own text does not.
 * Compiling throws an `InputError` and rendering an `Error`, both with the line and column.
 */
export function compileTextTemplate(source: string, path: Path, escape: Escape): (ruleInput: RuleInput) => string {
  const render = compileTemplate(source, path);
  return (ruleInput) => {
    const work = new WorkLimit();
    const texts = [''];
    const values: string[] = [];
    let bytes = 0;
    const counted = (text: string): string => {
      bytes += Buffer.byteLength(text);
      if (bytes > LIMITS.requestBytes) throw tooLarge();
      return text;
    };
    const writer: Writer = {
      isYaml: false,
      text(text) {
        texts[values.length] += counted(text);
      },
      value(value) {
        values.push(counted(textOf(value, work)));
        texts.push('');
      },
    };
    render(ruleInput, writer, work);
    const escaped = escape(values, texts);
    return texts.map((text, position) => text + (escaped[position] ?? '')).join('');
  };
}
