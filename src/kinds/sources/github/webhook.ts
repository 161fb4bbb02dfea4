import { InputError } from '../../../model/errors.js';
import type { IncomingEvent } from '../../../model/event.js';
import { isObject, valueAt } from '../../../model/json/json.js';
import { Payload } from '../../../model/payload.js';
import { bodyText } from '../body.js';
import type { IngestRequest } from '../contract.js';
import { headerOf } from '../places.js';
import { githubEvent } from './event.js';

const EVENT_NAME = /^[a-z][a-z\d_]{0,99}$/;
const FORM = /^application\/x-www-form-urlencoded/i;

function jsonText(request: IngestRequest): string {
  const text = bodyText(request.body);
  // curl labels any body as a form unless told otherwise.
  if (!FORM.test(headerOf(request.headers, 'content-type') ?? '') || text.startsWith('{')) return text;
  const json = new URLSearchParams(text).get('payload');
  if (json === null) throw new InputError('A form-encoded GitHub webhook must have a "payload" parameter.');
  return json;
}

/** The events in a request from GitHub, whose signature the caller has checked: one, or none for a ping. */
export function readGitHubWebhook(request: IngestRequest): IncomingEvent[] {
  const name = headerOf(request.headers, 'x-github-event') ?? '';
  if (!EVENT_NAME.test(name)) {
    throw new InputError('The X-GitHub-Event header must name the event, such as "issues" or "pull_request".');
  }
  const payload = Payload.parse(jsonText(request));
  const body = payload.value;
  if (!isObject(body)) throw new InputError("A GitHub webhook's payload must be a JSON object.");

  if (name === 'ping') return [];
  // Submitting a review also sends an `edited` that changes nothing.
  if (name === 'pull_request_review' && body.action === 'edited' && !valueAt(body, 'changes', 'body')) return [];

  const delivery = headerOf(request.headers, 'x-github-delivery');
  const channel = `hook ${headerOf(request.headers, 'x-github-hook-id') ?? ''}`;
  return [githubEvent(name, payload, { channel, key: delivery && `delivery ${delivery}` })];
}
