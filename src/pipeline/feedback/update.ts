// Brings one status comment up to date.
import { statusMark } from '../../kinds/sources/comments.js';
import { PollError } from '../../kinds/sources/contract.js';
import { scopedDigest } from '../../model/digest.js';
import { HOUR } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';
import { storable } from '../../model/text.js';
import { findComments, forgetProblems, saveComments, type Comment } from '../../store/tables/comments.js';
import { saveRateLimit } from '../../store/tables/polls.js';
import type { Tx } from '../../store/write/tx.js';
import { LeaseLost, type Lease } from '../cluster/leases.js';
import type { ServiceClient } from '../connections/serviceClient.js';
import type { Services } from '../services.js';
import { commentAddress, commentKey } from './follow.js';
import { statusOf } from './status.js';

/** About a day of tries. The issue's next change starts them again. */
const MOST_FAILURES = 32;
const NO_CREDENTIAL = 'Its source has no credential. Set secretName on the source.';

interface Updating extends Services {
  lease: Lease;
  client: ServiceClient | null;
  publicUrl: string;
}

/** What became of the credential's turn. `failed` is a failure that other issues may meet too. */
export type Turn = 'unused' | 'used' | 'failed' | 'limited';

export async function updateComment(updating: Updating, comment: Comment): Promise<Turn> {
  const { store, catalog, log, timings, lease, client, publicUrl } = updating;
  const { key, sourceId, issueRef } = comment;
  /** The row is read again, since more may have happened on the issue meanwhile. */
  const change = (changes: (now: Comment, tx: Tx) => Partial<Comment> | Promise<Partial<Comment>>): Promise<void> =>
    store.writes.run(async (tx) => {
      lease.check(tx);
      for (const now of await findComments(tx.sql, [key]))
        await saveComments(tx.sql, [{ ...now, ...(await changes(now, tx)) }]);
    });

  await catalog.reach();
  const secrets = [...catalog.secretNames()].flatMap((name) => catalog.secret(name) ?? []);
  if (client) secrets.push(client.credentials.credential);
  const serviceUrl = commentAddress(catalog, sourceId) ?? '';
  const { lines, deliveries } = await statusOf(store.sql, catalog, comment.deliveries, {
    secrets,
    publicUrl,
    serviceUrl,
  });
  const shown = scopedDigest(0, JSON.stringify(lines));
  const caughtUp = (now: Comment): Partial<Comment> => ({
    changes: now.changes - comment.changes,
    deliveries: now.changes === comment.changes ? deliveries.map(({ id }) => id) : now.deliveries,
    failures: 0,
    message: null,
  });
  // A source that has been given another address would write on another issue.
  if (lines.length === 0 || shown === comment.shown || commentKey(catalog, comment) !== key)
    return change(caughtUp).then(() => 'unused');

  // After a crash from here on, what the comment shows is unknown, and a request may still be on its way.
  await change(() => ({ shown: null, dueAt: Date.now() + timings.commentRetry }));
  /** Asked before each request. */
  const permitted = (): AbortSignal => {
    if (!lease.isActive) throw new LeaseLost('Comments are no longer written here.');
    return lease.signal;
  };
  let commentId: string;
  try {
    if (!client) throw new PollError('bad-settings', NO_CREDENTIAL);
    commentId = await client.withComments(async (comments) => {
      const status = { mark: statusMark(store.writes.state.installation, await comments.login(permitted())), lines };
      const edit = async (id: string | null): Promise<string | null> =>
        id !== null && (await comments.edit(issueRef, id, status, permitted())) ? id : null;
      const known = await edit(comment.commentId);
      if (known) return known;
      const found = await comments.find(issueRef, status.mark, permitted());
      return (await edit(found.commentId)) ?? comments.post(found.issueId, status, permitted());
    });
  } catch (error) {
    if (!lease.isActive) return 'unused';
    const fault = error instanceof PollError ? error.fault : 'bad-response';
    const message = storable(`The comment on ${issueRef} could not be written. ${messageOf(error)}`);
    if (message !== comment.message) log.warn({ source: catalog.sources.withId(sourceId)?.name }, message);
    await change(async (now, tx) => {
      const limit = client?.group.limit;
      if (limit) return saveRateLimit(tx, limit).then(() => ({ message }));
      const failures = now.failures + 1;
      return {
        message,
        dueAt: Date.now() + Math.min(timings.commentRetry * 2 ** now.failures, HOUR),
        // The credential may be another account's by now, which needs a comment of its own.
        commentId: fault === 'unauthorized' ? null : now.commentId,
        sourceId: deliveries.find((one) => one.sourceId !== sourceId)?.sourceId ?? sourceId,
        ...(failures < MOST_FAILURES ? { failures } : { failures: 0, changes: 0 }),
      };
    });
    if (fault === 'rate-limited') return 'limited';
    return client && fault !== 'not-found' ? 'failed' : 'used';
  }
  await change(async (now, tx) => {
    await forgetProblems(tx.sql, sourceId);
    return { ...caughtUp(now), commentId, shown, dueAt: Date.now() };
  });
  return 'used';
}
