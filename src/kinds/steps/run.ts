// Runs compiled steps. It knows no kind, so `sluice function` can use it without loading their schemas.
import { messageOf } from '../../model/errors.js';
import type { RuleInput } from '../../model/event.js';
import type { Payload } from '../../model/payload.js';
import type { Digests, Edit, Transform } from './contract.js';

/** `step` is a position in the list, from 0. */
export type StepResult =
  | { kind: 'passed'; payload: Payload }
  | { kind: 'dropped'; step: number; reason: string }
  | { kind: 'failed'; step: number; message: string };

/** Never throws or rejects. It gives a promise only when it reaches a step that gives one. */
export type Steps = (input: RuleInput) => StepResult | Promise<StepResult>;

/** Goes on from the word "step", as in `2 dropped it: ...`. */
export function describeStop(result: Exclude<StepResult, { kind: 'passed' }>): string {
  return `${result.step + 1} ${result.kind === 'dropped' ? `dropped it: ${result.reason}` : `failed: ${result.message}`}`;
}

export function inOrder(edits: readonly Edit[]): Edit {
  return (root, digests, arrival) => edits.reduce((value, edit) => edit(value, digests, arrival), root);
}

const failed = (step: number, error: unknown): StepResult => ({ kind: 'failed', step, message: messageOf(error) });

export function runnerOf(steps: readonly Transform[]): Steps {
  const runFrom = (first: number, start: RuleInput, digests: Digests): ReturnType<Steps> => {
    let input = start;
    for (let step = first; step < steps.length; step++) {
      let outcome: ReturnType<Transform>;
      try {
        outcome = (steps[step] as Transform)(input, digests);
      } catch (error) {
        return failed(step, error);
      }
      if (outcome instanceof Promise) {
        return outcome.then(
          (payload) =>
            typeof payload === 'string'
              ? { kind: 'dropped', step, reason: payload }
              : runFrom(step + 1, { ...input, payload }, digests),
          (error: unknown) => failed(step, error),
        );
      }
      if (typeof outcome === 'string') return { kind: 'dropped', step, reason: outcome };
      if (outcome !== input.payload) input = { ...input, payload: outcome };
    }
    return { kind: 'passed', payload: input.payload };
  };
  return (input) => runFrom(0, input, new Set());
}
