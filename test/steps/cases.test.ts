import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { InputError } from '../../src/model/errors.js';
import { compileSteps } from '../../src/steps/steps.js';
import { subjectOf } from './run.js';

const cases = JSON.parse(readFileSync(new URL('../cases/templates.json', import.meta.url), 'utf8'));

async function evaluate({ steps, payload, eventType }) {
  try {
    const result = await compileSteps(steps)({ ...subjectOf(payload), eventType });
    if (result.kind === 'failed') return { invalid: true };
    return { allowed: result.kind === 'passed', output: result.kind === 'passed' ? result.payload.exact : null };
  } catch (error) {
    if (error instanceof InputError) return { invalid: true };
    throw error;
  }
}

test.each(cases)('$name', async ({ input, expect: expected }) => {
  expect(await evaluate(input)).toEqual(expected);
});
