// Finds an issue's activity in order. An index on the log itself would make every commit pay for it, so entries are
// listed by issue a moment later, together with the tallies, and the few since then are read from the log.
import type { Reader, Writer } from '../database.js';
import { Where, type Range } from '../select.js';
import { IS_STATE } from './state.js';

const OF_ISSUES = `SELECT e."issueRef", a.id FROM "Activity" AS a CROSS JOIN "Event" AS e
  WHERE e.id = a."eventId" AND e."issueRef" || '' IS NOT NULL`;

export async function listByIssue(sql: Writer, above: number, through: number): Promise<void> {
  await sql.run(`INSERT INTO "IssueActivity" ("issueRef", id) ${OF_ISSUES} AND a.id > ? AND a.id <= ?`, above, through);
}

/** Call it before the events and their activity are deleted. */
export async function unlistEvents(sql: Writer, eventIds: readonly number[]): Promise<void> {
  const statement = `DELETE FROM "IssueActivity" WHERE ("issueRef", id) IN (${OF_ISSUES} AND a."eventId" IN (?*))`;
  await sql.run(statement, eventIds);
}

/** One statement, so that both halves see the same moment. The sums hide other indexes from the planner. */
export function pageOfIssue<Row>(
  sql: Reader,
  { issueRef, sourceId, types }: { issueRef: string; sourceId?: number | null; types?: readonly number[] },
  { above, below, order, limit }: Range,
): Promise<Row[]> {
  const matching = (id: string): Where =>
    new Where().and('a."sourceId" + 0 = ?', sourceId).and('a.type + 0 IN (?*)', types).and(`${id} < ?`, below);
  const listed = matching('i.id').and('i.id > ?', above).and('i."issueRef" = ?', issueRef);
  const recent = matching('a.id')
    .and(
      `a.id > (SELECT CASE WHEN "talliedThrough" > n THEN "talliedThrough" ELSE n END
         FROM "State", (SELECT CAST(? AS BIGINT) AS n) AS given WHERE ${IS_STATE})`,
      above ?? 0,
    )
    .and('(SELECT "issueRef" FROM "Event" WHERE id = a."eventId") = ?', issueRef);
  return sql.all(
    `SELECT * FROM (
       SELECT a.* FROM "IssueActivity" AS i CROSS JOIN "Activity" AS a
       WHERE a.id = i.id + 0 AND ${listed.text} ORDER BY i.id ${order} LIMIT ?) AS listed
     UNION ALL
     SELECT * FROM (SELECT a.* FROM "Activity" AS a WHERE ${recent.text} ORDER BY a.id ${order} LIMIT ?) AS recent
     ORDER BY id ${order} LIMIT ?`,
    ...listed.parameters,
    limit,
    ...recent.parameters,
    limit,
    limit,
  );
}
