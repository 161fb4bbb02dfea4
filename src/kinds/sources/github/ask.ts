// Queries about one repository, whose answers may lack a field that GitHub refuses.
import { PollError } from '../contract.js';
import { isNotFound, type GitHubClient } from './client.js';
import type { QueryProblem } from './failures.js';
import type { Connection } from './nodes.js';
import type { PageSize } from './pageSize.js';

export interface Reading {
  client: GitHubClient;
  pageSize: PageSize;
  signal: AbortSignal;
  /** `owner/name` */
  stream: string;
  /** For the poll's log. */
  warnings: Set<string>;
  /** What the server is known to have. Enterprise Server 3.18 has only `assignees`, which leaves out bots. */
  schema: { hasAssignedActors: boolean };
}

export type FieldPath = (string | number)[];

/** Where a connection goes on, or null at its end. */
export function nextCursor({ pageInfo }: Connection<unknown>, after: string | null): string | null {
  if (!pageInfo.hasNextPage) return null;
  if (pageInfo.endCursor && pageInfo.endCursor !== after) return pageInfo.endCursor;
  throw new PollError('bad-response', 'GitHub announced another page but gave no new cursor for it.');
}

export function warnRefused({ warnings }: Reading, path: FieldPath, place: string): void {
  const field = path.filter((key) => typeof key === 'string').slice(1);
  warnings.add(`GitHub refused the credential ${field.join('.')} of ${place}, so it is null.`);
}

/** A whole item that is refused shows a credential that needs more access, and passing over it would lose its events. */
function isRefusedField({ type, path = [] }: QueryProblem): boolean {
  return type === 'FORBIDDEN' && path.slice(1).some((key) => typeof key === 'string');
}

/** Something deleted since it was listed is a null, as is a refused field. One that cannot be null takes its parent along. */
export async function askPartly<Data>(
  reading: Reading,
  query: string,
  variables: object,
  mayBeNull: (problem: QueryProblem) => boolean = isRefusedField,
): Promise<{ data: Data; refused: FieldPath[] }> {
  const { client, signal, schema } = reading;
  const refused: FieldPath[] = [];
  const tolerate = (problem: QueryProblem): boolean =>
    isNotFound(problem) || (mayBeNull(problem) && refused.push(problem.path ?? []) > 0);
  const sent = schema.hasAssignedActors ? query : query.replaceAll('assignedActors(', 'assignees(');
  try {
    return { data: await client.query<Data>(sent, variables, { signal, tolerate }), refused };
  } catch (error) {
    const isUnknown = error instanceof PollError && error.message.includes("'assignedActors' doesn't exist");
    if (!isUnknown || !sent.includes('assignedActors(')) throw error;
    schema.hasAssignedActors = false;
    return askPartly(reading, query, variables, mayBeNull);
  }
}

export async function ask<Data>(reading: Reading, query: string, variables: object): Promise<Data> {
  const { data, refused } = await askPartly<Data>(reading, query, variables);
  for (const path of refused) warnRefused(reading, path, reading.stream);
  return data;
}
