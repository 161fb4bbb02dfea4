// GitHub's many ways of failing, each turned into a `PollError` that says what to fix.
import { GraphqlResponseError } from '@octokit/graphql';
import { MINUTE } from '../../../model/duration.js';
import { messageOf } from '../../../model/errors.js';
import { truncate } from '../../../model/text.js';
import { PollError } from '../contract.js';

const LONGEST_WAIT = 60 * MINUTE;
export const GRANT_ACCESS = 'Grant read access to Issues, Pull requests, Contents and Metadata.';

type Headers = Record<string, string | number | undefined>;

export interface QueryProblem {
  type?: string;
  message?: string;
  path?: (string | number)[];
}

/** GitHub gave up on a query, and may answer a smaller one. */
export class TooHeavyError extends PollError {}

export class RedirectError extends PollError {}

export interface FailureContext {
  host: string;
  /** "token", or "App credentials". */
  credential: string;
  advice?: string;
  /** How many requests in a row were rate limited before this one. */
  strikes: number;
  /** Takes the credential out of text that the server wrote. */
  redact: (text: string) => string;
}

/** Milliseconds. The reset time is on GitHub's clock, so it is measured from GitHub's `Date`. */
function waitOf(headers: Headers, isPrimary: boolean, strikes: number): number {
  const retryAfter = Number(headers['retry-after']) * 1000;
  if (retryAfter > 0) return retryAfter;
  const untilReset = Number(headers['x-ratelimit-reset']) * 1000 - (Date.parse(String(headers.date)) || Date.now());
  if ((isPrimary || headers['x-ratelimit-remaining'] === '0') && untilReset >= 0) return untilReset + 1000;
  return MINUTE * 2 ** strikes;
}

function rateLimited(headers: Headers, isPrimary: boolean, { strikes }: FailureContext): PollError {
  const retryAt = Date.now() + Math.min(waitOf(headers, isPrimary, strikes), LONGEST_WAIT + 1000);
  const time = new Date(retryAt).toISOString().slice(11, 19);
  return new PollError('rate-limited', `GitHub: rate limited until ${time} UTC.`, retryAt);
}

function quote(text: string, context: FailureContext): string {
  return truncate(context.redact(text).replace(/\s+/g, ' '), 200);
}

function forbidden(said: string, context: FailureContext, advice = context.advice ?? GRANT_ACCESS): PollError {
  return new PollError('unauthorized', `GitHub: access refused to the ${context.credential} (${said}). ${advice}`);
}

function queryFailure(problems: QueryProblem[], headers: Headers, context: FailureContext): PollError {
  const has = (...types: string[]): boolean => problems.some(({ type }) => types.includes(type ?? ''));
  const said = quote(problems.map(({ message }) => message).join(' '), context);
  // The second is how a mutation is refused when too much has been written.
  if (/secondary rate limit|submitted too quickly/i.test(said)) return rateLimited(headers, false, context);
  if (has('RATE_LIMITED', 'RATE_LIMIT')) return rateLimited(headers, true, context);
  // Only a classic token has scopes.
  if (has('INSUFFICIENT_SCOPES')) return forbidden(said, context, 'Give the token the repo scope.');
  if (has('FORBIDDEN')) return forbidden(said, context);
  return new TooHeavyError('bad-response', `GitHub could not answer a query: ${said}`);
}

function isLimit(headers: Headers, said: string): boolean {
  return Boolean(headers['retry-after']) || headers['x-ratelimit-remaining'] === '0' || /rate limit/i.test(said);
}

/** GitHub's answer, if it denies one resource only. One that shuts the credential out of everything is a failure. */
export function denialIn(error: unknown): { status: number; data: unknown } | null {
  const { response } = error as { response?: { status: number; headers: Headers; data: unknown } };
  if (response?.status !== 403) return response?.status === 404 ? response : null;
  const said = messageOf(error);
  return isLimit(response.headers, said) || /SAML|IP allow list|suspended/i.test(said) ? null : response;
}

function httpFailure(status: number, headers: Headers, said: string, context: FailureContext): PollError {
  const { host, credential } = context;
  if (status === 401) {
    return new PollError('unauthorized', `GitHub: ${credential} rejected (${said}). Check the source's secret.`);
  }
  if (status === 429 || (status === 403 && isLimit(headers, said))) return rateLimited(headers, false, context);
  if (status === 403) return forbidden(said, context);
  if (status === 404) return new PollError('not-found', `GitHub: API not found at ${host}. Check baseUrl.`);
  if (status === 502 || status === 504) return new TooHeavyError('unreachable', `GitHub (${host}) answered ${status}.`);
  return new PollError(status >= 500 ? 'unreachable' : 'bad-response', `GitHub (${host}) answered ${status}: ${said}`);
}

/** Octokit's errors hold the request, so none is passed on, not even as a cause. */
export function pollErrorOf(error: unknown, context: FailureContext): PollError {
  if (error instanceof PollError) return error;
  if (error instanceof GraphqlResponseError) return queryFailure(problemsOf(error), error.headers, context);
  const { cause, response } = error as { cause?: unknown; response?: { status: number; headers: Headers } };
  if (cause instanceof PollError) return cause;
  const said = quote(messageOf(error), context);
  if (response) return httpFailure(response.status, response.headers, said, context);
  return new PollError('unreachable', `GitHub (${context.host}) could not be reached: ${said}`);
}

export function problemsOf(error: GraphqlResponseError<unknown>): QueryProblem[] {
  return Array.isArray(error.errors) ? error.errors : [];
}

export function hasStatus(error: unknown, status: number): boolean {
  return (error as { status?: number }).status === status;
}
