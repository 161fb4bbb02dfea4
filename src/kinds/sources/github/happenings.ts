// An item's history as the webhooks that GitHub sent for it.
import type { JsonObject } from '../../../model/json/json.js';
import { editMoments, foldEdits } from './editMoments.js';
import type { Moment } from './moment.js';
import type { Item, Repository } from './nodes.js';
import { pushMoments, type PushContext } from './pushMoments.js';
import type { History } from './readItems.js';
import { accountShape, currentState, issueShape, pullShape, repositoryShape, type State } from './shapes.js';
import { reviewMoments, timelineMoments } from './timelineMoments.js';

export interface Happening {
  /** The webhook event's name. */
  name: string;
  body: JsonObject;
  /** Epoch milliseconds. */
  at: number;
  key: string | null;
  isInferred: boolean;
}

function happeningOf(moment: Moment, item: Item, state: State, repository: Repository): Happening {
  const name = moment.name ?? (item.__typename === 'Issue' ? 'issues' : 'pull_request');
  const body: JsonObject = { action: moment.action, ...moment.fields };
  if (name === 'pull_request') body.number = item.number;
  if (item.__typename === 'Issue' || name === 'issue_comment') body.issue = issueShape(item, state, moment.at);
  else body.pull_request = pullShape(item, state, moment.at, repository);
  body.repository = repositoryShape(repository);
  body.sender = accountShape(moment.actor);
  const key = moment.key ? `poll ${moment.key}` : null;
  return { name, body, at: Date.parse(moment.at), key, isInferred: moment.isInferred ?? false };
}

/** Oldest first. */
export function happeningsOf(history: History, repository: Repository, push: PushContext): Happening[] {
  const { item, from } = history;
  const edits = editMoments(history);
  const moments: Moment[] = [
    { action: 'opened', at: item.createdAt, actor: item.author },
    ...timelineMoments(history, edits.originalText),
    ...edits.moments,
    ...reviewMoments(history),
    ...(item.__typename === 'PullRequest' ? pushMoments(item, push) : []),
  ]
    .filter(({ at }) => Date.parse(at) >= from)
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  foldEdits(moments);

  // A webhook shows the item as it was at the time, so walk back from the present and undo each moment.
  const happenings: Happening[] = [];
  const state = currentState(item);
  for (const moment of moments.reverse()) {
    Object.assign(state, moment.after);
    if (!moment.isFolded) happenings.push(happeningOf(moment, item, state, repository));
    Object.assign(state, moment.before?.(state));
  }
  return happenings.reverse();
}
