import { ACTIVITY_TYPES, DECISION_TYPES, type Activity, type ActivityType } from '../../model/activity.js';
import type { Bulk, Reader, Writer } from '../database.js';
import { firstIdFrom, Where, type Range } from '../select.js';
import { issueTerm, pageOfListed, typesTerm } from './listings.js';

export function typeCode(type: ActivityType): number {
  return ACTIVITY_TYPES.indexOf(type);
}

function typeOfCode(code: number): ActivityType {
  const type = ACTIVITY_TYPES[code];
  if (!type) throw new RangeError(`Activity type ${code} is from a newer release.`);
  return type;
}

const INSERT: Bulk<Activity> = {
  table: 'Activity',
  columns: {
    id: 'int',
    type: ['int', ({ type }) => typeCode(type)],
    at: 'float',
    sourceId: 'int',
    eventId: 'int',
    integrationId: 'int',
    deliveryId: 'int',
    configVersion: 'int',
    replay: ['int', ({ replay }) => Number(replay)],
    attempt: 'int',
    status: 'int',
    duration: 'int',
    detail: 'text',
  },
};

export function insertActivity(sql: Writer, entries: readonly Activity[]): Promise<void> {
  return sql.insert(INSERT, entries);
}

type ActivityRow = Omit<Activity, 'type' | 'replay' | 'event'> & { type: number; replay: number };

function activityFrom(row: ActivityRow): Activity {
  return { ...row, type: typeOfCode(row.type), replay: row.replay === 1, event: null };
}

export interface ActivityFilter {
  sourceId?: number | null;
  /** Left out: all. */
  types?: readonly ActivityType[] | null;
  issueRef?: string | null;
}

const SELECT = 'SELECT * FROM "Activity"';

export async function listActivity(sql: Reader, filter: ActivityFilter, range: Range): Promise<Activity[]> {
  const { sourceId, issueRef } = filter;
  const types = filter.types?.map(typeCode);
  const where = new Where()
    .and('"sourceId" = ?', sourceId)
    .and('type IN (?*)', types)
    .and('(SELECT "issueRef" FROM "Event" WHERE id = "eventId") = ?', issueRef);
  if (where.parameters.length > 0) {
    const term = issueRef == null ? typesTerm(types ?? ACTIVITY_TYPES.map(typeCode), sourceId) : issueTerm(issueRef);
    const query = { table: 'Activity', term, select: SELECT, where } as const;
    return (await pageOfListed<ActivityRow>(sql, query, range)).map(activityFrom);
  }
  where.and('id > ?', range.above).and('id < ?', range.below);
  const statement = `${SELECT} WHERE ${where.text} ORDER BY id ${range.order} LIMIT ?`;
  return (await sql.all<ActivityRow>(statement, ...where.parameters, range.limit)).map(activityFrom);
}

/** Where a stretch of at most `size` entries ends. */
export async function endOfStretch(sql: Reader, above: number, size: number, atMost: number): Promise<number> {
  const next = await firstIdFrom(sql, 'Activity', above + 1);
  return next === undefined ? atMost : Math.min(next - 1 + size, atMost);
}

/** Everything logged about these events, oldest first. */
export async function activityOfEvents(sql: Reader, eventIds: readonly number[]): Promise<Activity[]> {
  return (await sql.all<ActivityRow>(`${SELECT} WHERE "eventId" IN (?*) ORDER BY id + 0`, eventIds)).map(activityFrom);
}

export type Decided = Pick<Activity, 'type' | 'detail'>;

/** Each event's latest decision. An event that has none yet is left out. */
export async function latestDecisions(sql: Reader, eventIds: readonly number[]): Promise<Map<number, Decided>> {
  const rows = await sql.all<{ eventId: number; type: number; detail: string | null }>(
    'SELECT "eventId", type, detail FROM "Activity" WHERE "eventId" IN (?*) AND type IN (?*) ORDER BY id + 0',
    eventIds,
    DECISION_TYPES.map(typeCode),
  );
  return new Map(rows.map(({ eventId, type, detail }) => [eventId, { type: typeOfCode(type), detail }]));
}
