// What an HTTP status means for a delivery. A message never quotes the response: a receiver may echo a header, its
// own address or the signing key, in any encoding.
import { STATUS_CODES } from 'node:http';
import { InputError, messageOf } from '../model/errors.js';
import type { Failure, NoResponse, OutboundResponse, Outcome, Sender } from './contract.js';

const UNAVAILABLE = new Set([408, 425, 429, 502, 503]);
/** Client errors that a change to the address, a credential or the receiver's state can cure. */
const CURABLE = new Set([401, 402, 403, 404, 405, 407, 409, 421, 423, 424, 426]);

const CHECK_CREDENTIALS = 'Check the credentials and the signing key.';
const ANSWER_SOONER = 'have the receiver answer before it does the work.';
const TOO_SLOW = `It may have been acted on. Raise the integration's delivery.timeout, or ${ANSWER_SOONER}`;
const ADVICE: Record<number, string> = {
  401: CHECK_CREDENTIALS,
  403: CHECK_CREDENTIALS,
  404: 'Check the address.',
  405: 'Check that the address takes POST requests.',
  410: 'It wants no more deliveries.',
  413: 'Make the payload smaller with a step.',
  429: "Lower the integration's rate or concurrency.",
  504: `It may have been acted on. Raise the timeout of the proxy that gave up, or ${ANSWER_SOONER}`,
};

function failureOf(status: number): Failure {
  if (status === 410) return 'gone';
  if (status === 504) return 'unanswered';
  if (UNAVAILABLE.has(status)) return 'unavailable';
  return status >= 400 && status < 500 && !CURABLE.has(status) ? 'rejected' : 'failed';
}

/** Milliseconds to wait, from a number of seconds or an HTTP date. */
export function parseRetryAfter(header: string, now: number): number | undefined {
  const text = header.trim();
  if (/^\d{1,10}(?:\.\d+)?$/.test(text)) return Math.ceil(Number(text) * 1000);
  // Every form of HTTP date starts with a day's name, and is in GMT even when it does not say so.
  const date = /^[a-z]{3}/i.test(text) ? Date.parse(text.endsWith('GMT') ? text : `${text} GMT`) : NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);
}

export function outcomeOf(result: OutboundResponse | NoResponse, advice?: string): Outcome {
  if ('error' in result) {
    if (result.isLate) return { kind: 'unanswered', status: null, message: `${result.error} ${TOO_SLOW}` };
    return { kind: 'unavailable', status: null, message: result.error };
  }
  const { status, headers } = result;
  if (status < 300) return { kind: 'delivered', status };
  const next = advice ?? (status < 400 ? 'Redirects are not followed: use the final address.' : ADVICE[status]);
  const answer = `The receiver answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}.`;
  const failure = { kind: failureOf(status), status, message: next ? `${answer} ${next}` : answer };
  const retryAfter = parseRetryAfter(String(headers['retry-after'] ?? ''), Date.now());
  return retryAfter === undefined ? failure : { ...failure, retryAfter };
}

/**
 * Keeps a sender's promise never to reject. A destination that cannot be set up, for want of a secret say, is
 * unavailable: its deliveries wait until that is mended. A message that cannot be written is rejected.
 */
export function guardedSender(build: () => Sender): Sender {
  let send: Sender;
  try {
    send = build();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const outcome: Outcome = { kind: 'unavailable', status: null, message: error.message };
    return () => Promise.resolve(outcome);
  }
  return (message) => send(message).catch((error) => ({ kind: 'rejected', status: null, message: messageOf(error) }));
}
