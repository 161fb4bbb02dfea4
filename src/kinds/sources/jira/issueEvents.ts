// Gives an issue's past as events, each with the issue as it stood then, as its webhook would have shown it.
import type { IncomingEvent } from '../../../model/event.js';
import type { Json, JsonObject } from '../../../model/json/json.js';
import { badAnswer } from './api.js';
import { changesIn, fieldOf, labelsOf, sideOf } from './changes.js';
import { changeEvent, commentAddedEvent, commentEditedEvent, createdEvent, editTimeOf } from './events.js';
import { objectAt, objectsAt, textAt, timeAt } from './fields.js';
import type { IssueRecord } from './issueRecord.js';
import { shapeIssue } from './shapes.js';

export interface EventOptions {
  site: string;
  cloud: boolean;
  /** Epoch milliseconds. Earlier happenings are left out. */
  from: number;
}

interface Moment {
  at: number;
  items: JsonObject[];
  events: (issue: JsonObject) => IncomingEvent[];
}

/** Oldest first. */
export function issueEvents(record: IssueRecord, options: EventOptions): IncomingEvent[] {
  return eventsOfMoments(record, momentsOf(record), options);
}

/** An event that happened at `options.from`, made with the issue that a poll would give it. */
export function eventInPast(
  record: IssueRecord,
  options: EventOptions,
  make: (issue: JsonObject) => IncomingEvent,
): IncomingEvent {
  const later = momentsOf(record).filter(({ at }) => at > options.from);
  const own: Moment = { at: options.from, items: [], events: (then) => [make(then)] };
  return eventsOfMoments(record, [own, ...later], options)[0]!;
}

function eventsOfMoments(record: IssueRecord, all: Moment[], { site, cloud, from }: EventOptions): IncomingEvent[] {
  const moments = all.filter(({ at }) => at >= from);
  const found = objectAt(record.issue, 'fields') ?? {};
  const fields = { ...found };
  const apply = ({ items }: Moment, side: 'from' | 'to'): void => {
    for (const item of items) Object.assign(fields, fieldAt(item, side, found, cloud));
  };
  // A changelog that was fetched after the search can be ahead of the fields.
  const updated = timeOf(found, 'updated');
  for (const moment of moments) if (moment.at > updated) apply(moment, 'to');

  const events: IncomingEvent[][] = [];
  for (const moment of moments.reverse()) {
    events.push(moment.events(shapeIssue({ ...record.issue, fields }, site)));
    apply(moment, 'from');
  }
  return events.reverse().flat();
}

function momentsOf({ issue, histories, comments }: IssueRecord): Moment[] {
  const created = timeOf(issue.fields, 'created');
  const creator = objectAt(issue, 'fields', 'creator');
  const moments: Moment[] = [{ at: created, items: [], events: (then) => [createdEvent(then, creator, created)] }];
  // Ids rise, so they order the histories of one millisecond.
  const byId = new Map(histories.map((history) => [textAt(history, 'id') ?? '', history]));
  for (const [id, history] of [...byId].sort(([a], [b]) => Number(a) - Number(b))) {
    const head = { id, at: timeOf(history, 'created'), author: objectAt(history, 'author') };
    const items = objectsAt(history, 'items');
    moments.push({
      at: head.at,
      items,
      events: (then) => changesIn(items, then).map((one) => changeEvent(then, head, one)),
    });
  }
  for (const comment of comments) {
    const added = timeOf(comment, 'created');
    moments.push({ at: added, items: [], events: (then) => [commentAddedEvent(then, comment)] });
    const edited = editTimeOf(comment);
    if (edited !== null) moments.push({ at: edited, items: [], events: (then) => [commentEditedEvent(then, comment)] });
  }
  return moments.sort((a, b) => a.at - b.at);
}

export function timeOf(row: Json | undefined, field: string): number {
  const time = timeAt(row, field);
  if (time === null) throw badAnswer(`the "${field}" date`);
  return time;
}

/** A field on one side of a change, for the fields that a history describes well enough. */
function fieldAt(item: JsonObject, side: 'from' | 'to', found: JsonObject, cloud: boolean): JsonObject {
  const field = fieldOf(item);
  const value = sideOf(item, side);
  // The search's own value has more in it, such as a status's category.
  const richer = (name: string, id: string): JsonObject | null =>
    textAt(found, name, id) === value?.id ? objectAt(found, name) : null;
  switch (field) {
    case 'labels':
      return { labels: labelsOf(item, side) };
    case 'summary':
    case 'description':
      return { [field]: value?.name ?? null };
    case 'status':
    case 'resolution':
    case 'priority':
    case 'issuetype':
      return { [field]: richer(field, 'id') ?? value };
    case 'assignee': {
      const id = cloud ? 'accountId' : 'key';
      return { assignee: richer(field, id) ?? (value && { [id]: value.id, displayName: value.name }) };
    }
    default:
      return {};
  }
}
