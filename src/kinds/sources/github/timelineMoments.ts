import type { Moment } from './moment.js';
import { present, type Item, type TimelineItem } from './nodes.js';
import type { History } from './readItems.js';
import { accountShape, commentShape, labelShape, reviewCommentShape, reviewShape, type State } from './shapes.js';

/** How far apart the records of one act can be dated: a new item and its labels, or a merge and its close. */
const TOGETHER_MS = 2000;

const OPEN: Partial<State> = { isOpen: true, closedAt: null, stateReason: null, isMerged: false };

type Act = Exclude<TimelineItem, { __typename: 'IssueComment' }>;
type Change = Omit<Moment, 'at' | 'actor' | 'key'>;

function changeOf(act: Act, item: Item): Change | null {
  // The `opened` webhook shows what came with the item, so those moments are not undone.
  const cameWithItem =
    act.actor?.login === item.author?.login && Date.parse(act.createdAt) - Date.parse(item.createdAt) <= TOGETHER_MS;
  const closed = { isOpen: false, closedAt: act.createdAt };

  switch (act.__typename) {
    case 'LabeledEvent':
    case 'UnlabeledEvent': {
      const isAdded = act.__typename === 'LabeledEvent';
      const before = ({ labels }: State): Partial<State> => {
        const others = labels.filter(({ name }) => name !== act.label.name);
        return { labels: isAdded ? (cameWithItem ? labels : others) : [...others, act.label] };
      };
      return { action: isAdded ? 'labeled' : 'unlabeled', fields: { label: labelShape(act.label) }, before };
    }
    case 'AssignedEvent':
    case 'UnassignedEvent': {
      const isAdded = act.__typename === 'AssignedEvent';
      const before = ({ assignees }: State): Partial<State> => {
        const others = assignees.filter((account) => account?.login !== act.assignee?.login);
        return { assignees: isAdded ? (cameWithItem ? assignees : others) : [...others, act.assignee] };
      };
      return { action: isAdded ? 'assigned' : 'unassigned', fields: { assignee: accountShape(act.assignee) }, before };
    }
    case 'ClosedEvent':
      return {
        action: 'closed',
        after: { ...closed, isMerged: false, stateReason: act.stateReason },
        before: () => OPEN,
      };
    case 'MergedEvent':
      return { action: 'closed', after: { ...closed, isMerged: true }, before: () => OPEN };
    case 'ReopenedEvent':
      return {
        action: 'reopened',
        after: { ...OPEN, stateReason: 'REOPENED' },
        before: () => ({ isOpen: false, stateReason: null }),
      };
    case 'RenamedTitleEvent': {
      const title = act.previousTitle;
      return {
        action: 'edited',
        fields: { changes: { title: { from: title } } },
        after: { title: act.currentTitle },
        before: () => ({ title }),
      };
    }
    case 'BaseRefChangedEvent': {
      const baseRef = act.previousRefName;
      return {
        action: 'edited',
        fields: { changes: { base: { ref: { from: baseRef } } } },
        after: { baseRef: act.currentRefName },
        before: () => ({ baseRef }),
      };
    }
    case 'ReadyForReviewEvent':
      return { action: 'ready_for_review', before: () => ({ isDraft: true }) };
    case 'ConvertToDraftEvent':
      return { action: 'converted_to_draft', before: () => ({ isDraft: false }) };
    case 'HeadRefForcePushedEvent': {
      const [before, after] = [act.beforeCommit?.oid ?? '', act.afterCommit?.oid ?? ''];
      return {
        action: 'synchronize',
        fields: { before, after },
        after: { headSha: after },
        before: () => ({ headSha: before }),
      };
    }
    case 'ReviewDismissedEvent':
      return null;
  }
}

/** `originalText` has the first text of the comments that were edited, by node id. */
export function timelineMoments({ item }: History, originalText: Map<string, string>): Moment[] {
  const timeline = present(item.timelineItems);
  // A merge also records a close. An earlier close was followed by a reopening, which GitHub may not show yet.
  const merge = timeline.find(({ __typename }) => __typename === 'MergedEvent');
  const mergedAt = merge?.createdAt ?? (item.__typename === 'PullRequest' ? item.mergedAt : null);
  const mergeFrom = mergedAt === null ? Infinity : Date.parse(mergedAt) - TOGETHER_MS;
  const lastReopening = timeline.findLastIndex(({ __typename }) => __typename === 'ReopenedEvent');

  return timeline.flatMap((entry, index): Moment[] => {
    const at = entry.createdAt;
    if (entry.__typename === 'IssueComment') {
      const comment = commentShape(entry, originalText.get(entry.id) ?? entry.body, at);
      return [{ name: 'issue_comment', action: 'created', at, actor: entry.author, fields: { comment } }];
    }
    if (entry.__typename === 'ClosedEvent' && Date.parse(at) >= mergeFrom && index > lastReopening) return [];
    const change = changeOf(entry, item);
    return change ? [{ ...change, at, actor: entry.actor, key: entry.id }] : [];
  });
}

export function reviewMoments({ item, reviews }: History): Moment[] {
  const stateBeforeDismissal = new Map<string | undefined, string>();
  for (const entry of present(item.timelineItems)) {
    if (entry.__typename === 'ReviewDismissedEvent')
      stateBeforeDismissal.set(entry.review?.id, entry.previousReviewState);
  }
  return reviews.flatMap(({ review, submittedAt, comments }): Moment[] => [
    {
      name: 'pull_request_review',
      action: 'submitted',
      at: submittedAt,
      actor: review.author,
      fields: { review: reviewShape(review, stateBeforeDismissal.get(review.id) ?? review.state) },
    },
    ...comments.map((comment): Moment => {
      // Nobody else sees an inline comment until its review is submitted.
      const at = comment.createdAt > submittedAt ? comment.createdAt : submittedAt;
      const fields = { comment: reviewCommentShape(comment, review, at) };
      return { name: 'pull_request_review_comment', action: 'created', at, actor: comment.author, fields };
    }),
  ]);
}
