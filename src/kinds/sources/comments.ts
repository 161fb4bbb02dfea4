// How a kind of source writes Sluice's one comment on an issue.
import { hash } from 'node:crypto';
import type { IncomingEvent } from '../../model/event.js';
import { valueAt } from '../../model/json/json.js';

export interface StatusLine {
  /** An integration's. */
  name: string;
  /** Sluice's own words, with no markup. */
  status: string;
  /** A web address in its normal form. */
  link: string | null;
  /** One line from outside. It must be shown as the text that it is. */
  summary: string | null;
}

export interface StatusComment {
  /** From `statusMark`. */
  mark: string;
  lines: StatusLine[];
}

/** Twelve hexadecimal digits. They follow from the writer's login, so a copy by someone else is not taken for Sluice's. */
export function statusMark(installation: string, login: string): string {
  return hash('sha256', `${installation} ${login}`).slice(0, 12);
}

export interface Commenting {
  /** The mark at the start of the comment that the event is about, if there is one. */
  markOf(event: IncomingEvent): string | undefined;
}

/** `markIn` finds the mark in a comment's text. */
export function commenting(markIn: (text: string) => string | undefined): Commenting {
  return {
    markOf({ eventType, payload }) {
      const text = eventType.startsWith('comment-') && valueAt(payload.value, 'comment', 'body');
      return typeof text === 'string' ? markIn(text) : undefined;
    },
  };
}

/** Each call throws a `PollError` that says what to fix. */
export interface Comments {
  /** The credential's own, as events give it. It is asked for once. */
  login(signal: AbortSignal): Promise<string>;
  /** Looks for the mark among the comments by the credential's own account. */
  find(issueRef: string, mark: string, signal: AbortSignal): Promise<{ issueId: string; commentId: string | null }>;
  /** Returns the new comment's id. */
  post(issueId: string, comment: StatusComment, signal: AbortSignal): Promise<string>;
  /** False when the comment has been deleted. */
  edit(issueRef: string, commentId: string, comment: StatusComment, signal: AbortSignal): Promise<boolean>;
}
