// The activity log, counted by the hour.
import { DECISION_TYPES } from '../../model/activity.js';
import { HOUR } from '../../model/duration.js';
import type { Reader, Writer } from '../database.js';
import { Where } from '../select.js';
import { typeCode } from './activity.js';

/** What is counted, by its value in the `type` column. Those below zero are not types of activity. */
export const MEASURES = {
  allowed: typeCode('EVENT_ALLOWED'),
  blocked: typeCode('EVENT_PRE_FILTERED'),
  failed: typeCode('EVENT_FAILED'),
  delivered: typeCode('DELIVERY_SUCCEEDED'),
  /** One for each event and each integration that read its source. */
  possibleCalls: -1,
  queued: -2,
} as const;

const DECISIONS = DECISION_TYPES.map(typeCode).join(', ');
const INSERT = 'INSERT INTO "Tally" (hour, type, "sourceId", rule, count)';
const OR_ADD = 'ON CONFLICT (hour, type, "sourceId", rule) DO UPDATE SET count = "Tally".count + excluded.count';
const STRETCH = 'a.id > ? AND a.id <= ?';

const hourOf = (time: string): string => `CAST(floor(${time} / ${HOUR}) AS INTEGER)`;
/** Cut short, because PostgreSQL refuses a long key. */
const ruleOf = (entry: string): string =>
  `CASE WHEN ${entry}.type = ${MEASURES.blocked} THEN substr(${entry}.detail, 1, 500) ELSE '' END`;

// In these statements a sum with zero keeps the planner on the index of ids, or of events.
const ADD_ENTRIES = `${INSERT}
  SELECT ${hourOf('a.at')}, a.type, a."sourceId", ${ruleOf('a')}, count(*) FROM "Activity" AS a
  WHERE ${STRETCH} AND a.replay = 0 AND a.type IN (${DECISIONS}, ${MEASURES.delivered})
  GROUP BY 1, 2, 3, 4 ${OR_ADD}`;

/** A replay that differs takes back the verdict before it and adds its own, both in the hour of the event's first decision. */
const MOVE_REPLAYED = `
  WITH moved AS (
    SELECT ${hourOf('(SELECT min(at) FROM "Activity" WHERE "eventId" = a."eventId")')} AS hour, a."sourceId",
      a.type, ${ruleOf('a')} AS rule, b.type AS "oldType", ${ruleOf('b')} AS "oldRule"
    FROM "Activity" AS a JOIN "Activity" AS b ON b.id = (
      SELECT max(id + 0) FROM "Activity" WHERE "eventId" = a."eventId" AND id + 0 < a.id AND type IN (${DECISIONS}))
    WHERE ${STRETCH} AND a.replay = 1 AND (a.type <> b.type OR ${ruleOf('a')} <> ${ruleOf('b')}))
  ${INSERT}
  SELECT hour, type, "sourceId", rule, sum(change) FROM (
    SELECT hour, type, "sourceId", rule, 1 AS change FROM moved
    UNION ALL SELECT hour, "oldType", "sourceId", "oldRule", -1 FROM moved) AS changes
  WHERE TRUE GROUP BY 1, 2, 3, 4 ${OR_ADD}`;

/** A decision's deliveries are made in its commit, or for a large event in those just before. */
const ADD_QUEUED = `${INSERT}
  SELECT ${hourOf('a.at')}, ${MEASURES.queued}, a."sourceId", '', count(DISTINCT d.id)
  FROM "Activity" AS a JOIN "Delivery" AS d ON d."eventId" = a."eventId" AND d."createdAt" <= a.at
    AND (a.replay = 0 OR d."createdAt" > (
      SELECT max(at) FROM "Activity" WHERE "eventId" = a."eventId" AND id + 0 < a.id AND type IN (${DECISIONS})))
  WHERE ${STRETCH} AND a.type = ${MEASURES.allowed}
  GROUP BY 1, 3 ${OR_ADD}`;

/** First decisions on events that are not backfill. Within a group, the configuration did not change. */
const NEW_EVENTS = `
  SELECT ${hourOf('a.at')} AS hour, a."sourceId", a."configVersion", min(a.at) AS at, count(*) AS events
  FROM "Activity" AS a JOIN "Event" AS e ON e.id = a."eventId"
  WHERE ${STRETCH} AND a.replay = 0 AND a.type IN (${DECISIONS}) AND e.backfill = 0
  GROUP BY 1, 2, 3`;

const ADD_CALLS = `${INSERT} VALUES (?, ${MEASURES.possibleCalls}, ?, '', ?) ${OR_ADD}`;

/** Adds a stretch of the log. `readers` gives the number of integrations that read a source at a time. */
export async function addTallies(
  sql: Writer,
  { above, through }: { above: number; through: number },
  readers: (sourceId: number, at: number) => number,
): Promise<void> {
  // Together, because on PostgreSQL every write of this process waits out each round trip.
  const [groups] = await Promise.all([
    sql.all<Record<'hour' | 'sourceId' | 'at' | 'events', number>>(NEW_EVENTS, above, through),
    ...[ADD_ENTRIES, MOVE_REPLAYED, ADD_QUEUED].map((statement) => sql.run(statement, above, through)),
  ]);
  await Promise.all(
    groups.flatMap(({ hour, sourceId, at, events }) => {
      const calls = events * readers(sourceId, at);
      return calls > 0 ? sql.run(ADD_CALLS, hour, sourceId, calls) : [];
    }),
  );
}

export interface TallyFilter {
  /** Hours since the epoch. */
  fromHour: number;
  sourceId: number | undefined;
}

function matching({ fromHour, sourceId }: TallyFilter): Where {
  return new Where().and('hour >= ?', fromHour).and('"sourceId" = ?', sourceId);
}

export function hourlyTallies(sql: Reader, filter: TallyFilter): Promise<Record<'hour' | 'type' | 'count', number>[]> {
  const where = matching(filter);
  const statement = `SELECT hour, type, sum(count) AS count FROM "Tally" WHERE ${where.text} GROUP BY hour, type`;
  return sql.all(statement, ...where.parameters);
}

export interface RuleTally {
  sourceId: number;
  rule: string;
  blocked: number;
}

/** The rules that blocked most. */
export function ruleTallies(sql: Reader, filter: TallyFilter, limit: number): Promise<RuleTally[]> {
  const where = matching(filter).and('type = ?', MEASURES.blocked);
  return sql.all(
    `SELECT "sourceId", rule, sum(count) AS blocked FROM "Tally" WHERE ${where.text}
     GROUP BY "sourceId", rule HAVING sum(count) > 0 ORDER BY blocked DESC, "sourceId", rule LIMIT ?`,
    ...where.parameters,
    limit,
  );
}
