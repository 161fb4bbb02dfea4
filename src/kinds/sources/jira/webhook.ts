import { hash } from 'node:crypto';
import { InputError, LimitError } from '../../../model/errors.js';
import type { IncomingEvent } from '../../../model/event.js';
import { isObject, parseJson, type JsonObject } from '../../../model/json/json.js';
import { LIMITS } from '../../../model/limits.js';
import { bodyText } from '../body.js';
import type { IngestRequest } from '../contract.js';
import { headerOf } from '../places.js';
import { assigneeChanges, changesIn, fieldOf, fieldsChange, type Change } from './changes.js';
import { changeEvent, commentAddedEvent, commentEditedEvent, createdEvent, editTimeOf, jiraEvent } from './events.js';
import { objectAt, objectsAt, textAt, timeAt, without } from './fields.js';
import { shapeComment, shapeIssue, shapeUser } from './shapes.js';

/** Milliseconds between Data Center's two reports of a deleted comment. */
const TWIN_TOLERANCE = 5000;

/** The happenings in one Jira webhook, whose signature the caller has checked. */
export function readJiraWebhook(request: IngestRequest): IncomingEvent[] {
  const body = request.body.length === 0 ? null : parseJson(bodyText(request.body));
  if (!isObject(body)) throw notFromJira();
  const name = textAt(body, 'webhookEvent');
  switch (name) {
    case null:
      return [otherEvent('issue-sent', sentIssue(body), request)];
    case 'jira:issue_created': {
      const issue = issueIn(body);
      const creator = objectAt(body, 'user') ?? objectAt(issue, 'fields', 'creator');
      return [createdEvent(issue, creator, timeAt(issue, 'fields', 'created') ?? timeAt(body, 'timestamp'))];
    }
    case 'jira:issue_updated':
      return updateEvents(body, request);
    case 'comment_created':
      return [commentAddedEvent(issueIn(body), commentIn(body))];
    case 'comment_updated':
      return [commentEditedEvent(issueIn(body), commentIn(body))];
    case 'comment_deleted':
      return [commentDeletedEvent(name, body, request)];
    default:
      return [otherEvent(name.replace(/^jira:/, '').replace(/[_:]/g, '-'), body, request)];
  }
}

function notFromJira(): InputError {
  const advice =
    'In an automation rule, set the web request\'s body to "Issue data", or name your event in custom data.';
  return new InputError(`Expected a JSON object that names its event, or holds an issue. ${advice}`, ['webhookEvent']);
}

/** An automation rule or a workflow's post function sends an issue, bare or wrapped, and does not say why. */
function sentIssue(body: JsonObject): JsonObject {
  if (objectAt(body, 'fields')) return { issue: body };
  if (!objectAt(body, 'issue')) throw notFromJira();
  // A post function's comment is bare text, with no sign of whether it is restricted.
  return objectAt(body, 'comment') ? body : without(body, 'comment');
}

/** Older Servers do not name the kind of an update, so it is told from what the body holds. */
function kindOf(body: JsonObject): string | null {
  const named = textAt(body, 'issue_event_type_name');
  if (named !== null) return named;
  const comment = objectAt(body, 'comment');
  if (comment) return editTimeOf(comment) === null ? 'issue_commented' : 'issue_comment_edited';
  const fields = objectsAt(body, 'changelog', 'items').map(fieldOf);
  // The one update by a user that may come with no changelog is the deletion of a comment.
  const isDeletion = objectAt(body, 'changelog') ? fields.join() === 'comment' : objectAt(body, 'user') !== null;
  return isDeletion ? 'issue_comment_deleted' : null;
}

function updateEvents(body: JsonObject, request: IngestRequest): IncomingEvent[] {
  const kind = kindOf(body);
  if (kind === 'issue_comment_deleted') return [commentDeletedEvent(kind, body, request)];
  const issue = issueIn(body);
  const commentEvent = kind === 'issue_comment_edited' ? commentEditedEvent : commentAddedEvent;
  const comments = objectAt(body, 'comment') ? [commentEvent(issue, commentIn(body))] : [];

  const changes = changesIn(objectsAt(body, 'changelog', 'items'), issue);
  if (changes.length + comments.length === 0) changes.push(...unlistedChanges(kind, issue));
  // Each event repeats the issue, so a long list of labels would multiply the body.
  if (changes.length > LIMITS.batchEvents || (changes.length - 1) * request.body.length > LIMITS.requestBytes) {
    throw new LimitError(
      `This webhook's ${changes.length} events pass the limit of ${LIMITS.batchEvents} events or ${LIMITS.requestBytes} bytes.`,
    );
  }
  const history = {
    id: textAt(body, 'changelog', 'id') ?? digest(request),
    at: timeAt(body, 'timestamp'),
    author: objectAt(body, 'user'),
  };
  return [...changes.map((change) => changeEvent(issue, history, change)), ...comments];
}

/** Jira sometimes sends a changelog with no items. Then only the event's name says what happened. */
function unlistedChanges(kind: string | null, issue: JsonObject): Change[] {
  if (kind !== 'issue_assigned') return [fieldsChange([])];
  const assignee = objectAt(issue, 'fields', 'assignee');
  const to = textAt(assignee, 'accountId') ?? textAt(assignee, 'key');
  return assigneeChanges({ field: 'assignee', to, toString: textAt(assignee, 'displayName') }, issue);
}

/** Data Center reports a deletion twice, and only one of the reports names the comment. */
function commentDeletedEvent(channel: string, body: JsonObject, request: IngestRequest): IncomingEvent {
  const issue = issueIn(body);
  const event = otherEvent('comment-deleted', without(body, 'changelog'), request, issue);
  if (event.occurredAt === null) return event;
  const signature = `jira:issue:${textAt(issue, 'id')}:comment-deleted`;
  return { ...event, occurrence: { signature, channel, at: event.occurredAt, tolerance: TWIN_TOLERANCE } };
}

/** A happening that polling cannot see. The rest of the body stays as it was sent. */
function otherEvent(
  eventType: string,
  body: JsonObject,
  request: IngestRequest,
  issue = objectAt(body, 'issue') && issueIn(body),
): IncomingEvent {
  const comment = objectAt(body, 'comment');
  const worklog = objectAt(body, 'worklog');
  const item = comment ?? worklog ?? objectAt(body, 'attachment');
  const actor = objectAt(body, 'user') ?? objectAt(item, 'updateAuthor') ?? objectAt(item, 'author');
  const event = jiraEvent(eventType, `body:${digest(request)}`, timeAt(body, 'timestamp'), {
    ...body,
    user: shapeUser(actor),
    ...(issue && { issue }),
    ...(comment && shapeComment(comment)),
    ...(worklog?.visibility != null && { worklog: without(worklog, 'comment') }),
    mentions: [],
  });
  // A rule on a schedule can send the same body twice and mean it.
  if (event.occurredAt === null) event.keys = [];
  const delivery = headerOf(request.headers, 'x-atlassian-webhook-identifier');
  if (delivery) event.keys.push(`jira:delivery:${delivery}`);
  return event;
}

/** A body holds its time in milliseconds, so equal bodies are one happening, even from two webhooks. */
function digest(request: IngestRequest): string {
  return hash('sha256', request.body, 'base64url');
}

function issueIn(body: JsonObject): JsonObject {
  // Data Center may leave the issue out of a comment's webhook, but the comment's address holds its id.
  const id = /\/issue\/(\d+)\/comment\//.exec(textAt(body, 'comment', 'self') ?? '')?.[1];
  const issue = objectAt(body, 'issue') ?? { id: id ?? null };
  if (textAt(issue, 'id') === null && !objectAt(body, 'comment')) {
    throw new InputError('Expected the id of the issue.', ['issue', 'id']);
  }
  const site = /^(https?:\/\/.+?)\/rest\/api\//.exec(textAt(issue, 'self') ?? '')?.[1];
  return shapeIssue(issue, site ?? null);
}

function commentIn(body: JsonObject): JsonObject {
  const comment = objectAt(body, 'comment');
  if (comment === null || textAt(comment, 'id') === null) {
    throw new InputError('Expected the id of the comment.', ['comment', 'id']);
  }
  return comment;
}
