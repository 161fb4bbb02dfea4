// GitHub records a force push, but not who made an ordinary one or when. That is inferred from the head commit.
import type { Moment } from './moment.js';
import { present, type Account, type PullRequest } from './nodes.js';
import { isoTime } from './shapes.js';

export interface PushContext {
  /** The start of the head commit's id when the pull request was last read. */
  knownHead: string | undefined;
  /** Epoch milliseconds: the start of this pass's window, and of polling. */
  from: number;
  since: number;
}

function authorOf(author: { name: string | null; user: Account } | null | undefined): Account {
  const login = author?.user?.login ?? author?.name;
  if (login?.endsWith('[bot]')) return { __typename: 'Bot', login, databaseId: author?.user?.databaseId };
  return author?.user ?? null;
}

export function pushMoments(pull: PullRequest, { knownHead, from, since }: PushContext): Moment[] {
  const head = pull.headRefOid;
  const [forcePush] = present(pull.forcePushes);
  const commit = present(pull.commits)[0]?.commit;
  const latest = Date.parse(pull.closedAt ?? pull.updatedAt);
  if (forcePush?.afterCommit?.oid === head || latest < from) return [];

  const openedAt = Date.parse(pull.createdAt);
  const forcedAt = forcePush ? Date.parse(forcePush.createdAt) : 0;
  const committedAt = commit?.oid === head ? Date.parse(commit.committedDate) : 0;
  // With nothing to compare, only a commit made after the opening must have been pushed after it.
  const hasMoved =
    knownHead === undefined
      ? committedAt > openedAt && committedAt >= since && committedAt <= latest
      : !head.startsWith(knownHead);
  const followsForcePush = forcedAt >= from && forcePush?.afterCommit;
  if (!hasMoved && !followsForcePush) return [];

  return [
    {
      action: 'synchronize',
      at: isoTime(Math.min(latest, Math.max(committedAt, from, openedAt, forcedAt))),
      actor: authorOf(commit?.author),
      isInferred: true,
      key: `${pull.id} ${forcePush?.id ?? ''} ${head}`,
      fields: { before: null, after: head },
      after: { headSha: head },
    },
  ];
}
