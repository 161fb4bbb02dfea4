// Records which status comments have fallen behind, in the commit that learns of it.
import { sourceKind } from '../../kinds/sources/index.js';
import { oncePerVersion } from '../../lib/maps.js';
import { scopedDigest } from '../../model/digest.js';
import { deliveriesChanged, findComments, saveComments, type ChangedDelivery } from '../../store/tables/comments.js';
import type { Tx } from '../../store/write/tx.js';
import type { Catalog } from '../catalog/catalog.js';

/** Deleted ones too, whose comments have yet to say that their work was dropped. */
export const integrationsWithFeedback = oncePerVersion((catalog: Catalog): number[] =>
  [...catalog.integrations.withDeleted()].flatMap(({ id, definition }) => (definition.feedback ? id : [])),
);

/** Null for a source whose kind or settings allow no comments. */
export function commentAddress(catalog: Catalog, sourceId: number): string | null {
  const source = catalog.sources.withId(sourceId)?.definition;
  const service = source && sourceKind(source.type).service;
  return (source && service?.comments && service.endpoint(source.configuration)?.address) ?? null;
}

/** The same for every source that sees the issue. */
export function commentKey(catalog: Catalog, { sourceId, issueRef }: Omit<ChangedDelivery, 'id'>): string | null {
  const address = commentAddress(catalog, sourceId);
  return address && issueRef && scopedDigest(0, `${address} ${issueRef.toLowerCase()}`);
}

/** Only a fresh delivery starts a comment, so that a backfill or a replay does not write on hundreds of old issues. */
export async function followDeliveries(tx: Tx, catalog: Catalog, changed: readonly ChangedDelivery[]): Promise<void> {
  const keyed = changed.flatMap((delivery) => {
    const key = commentKey(catalog, delivery);
    return key ? { ...delivery, key } : [];
  });
  if (keyed.length === 0) return;
  await tx.lock(['comments']);
  const stored = await findComments(tx.sql, [...new Set(keyed.map(({ key }) => key))]);
  const comments = new Map(stored.map((comment) => [comment.key, comment]));
  for (const { key, id, sourceId, issueRef, isFresh } of keyed) {
    if (isFresh && issueRef && !comments.has(key)) {
      const unwritten = { commentId: null, shown: null, changes: 0, dueAt: tx.now, failures: 0, message: null };
      comments.set(key, { key, sourceId, issueRef, deliveries: [], ...unwritten });
    }
    const comment = comments.get(key);
    if (!comment) continue;
    comment.changes++;
    if (!comment.deliveries.includes(id)) comment.deliveries.push(id);
  }
  await saveComments(tx.sql, [...comments.values()]);
}

/** Call once for each stretch of the log, in the commit that moves past it. */
export async function followLog(tx: Tx, catalog: Catalog, above: number, through: number): Promise<void> {
  await catalog.reach(tx.state.configVersion);
  const ids = integrationsWithFeedback(catalog);
  if (ids.length > 0) await followDeliveries(tx, catalog, await deliveriesChanged(tx.sql, ids, above, through));
}
