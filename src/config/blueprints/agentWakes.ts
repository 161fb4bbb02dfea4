// The ways in which the ai-agent blueprint can be woken.
import type { JsonObject } from '../../model/json/json.js';
import { all } from './contract.js';

export const WAKE_ON = ['label', 'mention', 'assignment', 'changes-requested', 'checks-failed'] as const;

export interface Wake {
  /** The event types that can do it. */
  types: readonly string[];
  condition: JsonObject;
  /** No person does it, so there is no one to trust. */
  isImpersonal?: boolean;
}

export type WakeAnswers = {
  accounts: string[];
  label: string;
  wakeOn: (typeof WAKE_ON)[number][];
  command?: string;
};

/** Edits are left out: mending a typo, or moderating a stranger's comment, is not a request. */
const NEW_TEXT_EVENTS = ['issue-created', 'pr-created', 'comment-added', 'pr-review-submitted', 'pr-review-comment'];

export const logins = (given: string[]): string[] => given.map((login) => login.trim().replace(/^@/, ''));
export const oneOf = (field: string, value: string[]): JsonObject => ({
  field,
  operator: 'in',
  value,
  ignoreCase: true,
});
export const ofTypes = (value: string[]): JsonObject => ({ field: '$type', operator: 'in', value });

export function labelIs(label: string, change: 'labeled' | 'unlabeled'): JsonObject[] {
  return [
    { field: '$type', operator: 'glob', value: `*-${change}` },
    { field: 'label.name', operator: 'equals', value: label, ignoreCase: true },
  ];
}

/** A comment that begins with the command, as a whole word. */
export function startsWithCommand(command: string): JsonObject {
  const value = `^${command.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&')}(\\s|$)`;
  return { field: 'comment.body', operator: 'matches', value, ignoreCase: true };
}

export function wakesOf({ label, wakeOn, command, ...answers }: WakeAnswers): Wake[] {
  const accounts = logins(answers.accounts);
  // An app acts as `name[bot]`, but people mention it as `@name`.
  const handles = [...new Set(accounts.flatMap((login) => [login, login.replace(/\[bot]$/i, '')]))];
  // By its author, since anyone can name a fork's branch as the agent would.
  const isOwnPull = oneOf('pull_request.user.login', accounts);
  const on = (types: string[], ...rules: JsonObject[]): Wake => ({ types, condition: all(ofTypes(types), ...rules) });
  const wakes: Record<(typeof WAKE_ON)[number], Wake> = {
    label: { types: ['issue-labeled', 'pr-labeled'], condition: all(...labelIs(label, 'labeled')) },
    mention: on(NEW_TEXT_EVENTS, oneOf('mentions.*', handles)),
    assignment: on(['issue-assigned', 'pr-assigned'], oneOf('assignee.login', accounts)),
    'changes-requested': on(['pr-review-submitted'], oneOf('review.state', ['changes_requested']), isOwnPull),
    'checks-failed': { ...on(['pr-checks-failed'], isOwnPull), isImpersonal: true },
  };
  return [
    ...WAKE_ON.filter((name) => wakeOn.includes(name)).map((name) => wakes[name]),
    ...(command === undefined ? [] : [on(['comment-added', 'pr-review-comment'], startsWithCommand(command))]),
  ];
}
