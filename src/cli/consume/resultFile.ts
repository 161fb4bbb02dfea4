// What a command says of its run. The work has been paid for, so a mistake here is only ever a warning.
import { stat } from 'node:fs/promises';
import { validResult, type Result } from '../../client/report.js';
import { InputError, messageOf } from '../../model/errors.js';
import { isObject, parseJson, type JsonObject } from '../../model/json/json.js';
import { readText } from '../files/text.js';

const FIELDS = ['cost', 'url', 'summary'];
const MOST_BYTES = 2 ** 20;

async function readObject(file: string): Promise<JsonObject> {
  const stats = await stat(file);
  // Reading a named pipe could wait for ever.
  if (!stats.isFile()) throw new InputError('It is not a plain file.');
  if (stats.size > MOST_BYTES) throw new InputError('It is larger than 1 MB, which is the limit.');
  const value = parseJson((await readText(file)).trim() || '{}');
  if (isObject(value)) return value;
  throw new InputError('Expected a JSON object, such as {"cost": 0.4}.');
}

/** Each field stands alone, so that a bad link does not lose the cost. */
export async function readResult(file: string, warn: (message: string) => void): Promise<Result> {
  const written = await readObject(file).catch((error: unknown) => {
    warn(`The result file is ignored. ${messageOf(error)}`);
    return {};
  });
  const unknown = Object.keys(written).find((key) => !FIELDS.includes(key));
  if (unknown !== undefined)
    warn(`The result file's "${unknown.slice(0, 100)}" is ignored. Its fields are ${FIELDS.join(', ')}.`);
  return validResult(written, (reason) => warn(`A field of the result file is ignored. ${reason}`));
}
