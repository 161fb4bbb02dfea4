// Edits of a body or a comment, from GitHub's list of revisions.
import { isObject, type JsonObject } from '../../../model/json/json.js';
import { digest } from './identity.js';
import type { Moment } from './moment.js';
import { present, type Account, type Edited } from './nodes.js';
import type { History } from './readItems.js';
import { commentShape } from './shapes.js';

interface Revision {
  at: string;
  editor: Account;
  text: string;
}

/** The first text, if it is known, and the edits, oldest first. */
function revisionsOf(edited: Edited): { original: string | null; edits: Revision[] } {
  const revisions = present(edited.userContentEdits).reverse();
  // `diff` holds a revision's whole text, but the schema does not promise that, and it can be withheld.
  if (revisions.at(-1)?.diff !== edited.body) {
    const { lastEditedAt: at, editor, body: text } = edited;
    return { original: null, edits: at ? [{ at, editor, text }] : [] };
  }
  const first = edited.includesCreatedEdit ? revisions.shift() : undefined;
  return {
    original: first && !first.deletedAt ? (first.diff ?? '') : null,
    edits: revisions.flatMap(({ editedAt, editor, diff, deletedAt }) =>
      deletedAt ? [] : [{ at: editedAt, editor, text: diff ?? '' }],
    ),
  };
}

export function editMoments({ item, edited }: History): { moments: Moment[]; originalText: Map<string, string> } {
  const moments: Moment[] = [];
  const originalText = new Map<string, string>();
  for (const subject of edited) {
    const { original, edits } = revisionsOf(subject);
    if (original !== null) originalText.set(subject.id, original);
    const repeats = new Map<string, number>();
    for (const [index, { at, editor, text }] of edits.entries()) {
      const from = edits[index - 1]?.text ?? original;
      // Not the revision's id, so that the key is the same whether or not the revisions could be read.
      const edit = `${subject.id} ${at} ${digest(text)}`;
      const repeat = (repeats.get(edit) ?? 0) + 1;
      repeats.set(edit, repeat);

      const moment = { action: 'edited', at, actor: editor, key: `${edit} ${repeat}` };
      const changes = { body: { from } };
      moments.push(
        subject.id === item.id
          ? { ...moment, fields: { changes }, after: { body: text }, before: () => ({ body: from ?? text }) }
          : { ...moment, name: 'issue_comment', fields: { changes, comment: commentShape(subject, text, at) } },
      );
    }
  }
  return { moments, originalText };
}

/**
 * One request that changes the body, title and base sends one webhook but leaves a record for each. This folds the
 * records of one actor and second into the one that `identity.ts` knows the webhook by.
 */
export function foldEdits(moments: Moment[]): void {
  const hosts = new Map<string, JsonObject>();
  for (const field of ['body', 'title', 'base']) {
    for (const moment of moments) {
      const changes = moment.fields?.changes;
      if (moment.name || !isObject(changes) || Object.keys(changes)[0] !== field) continue;
      const request = `${moment.at} ${moment.actor?.login}`;
      const host = hosts.get(request);
      if (host && !(field in host)) {
        Object.assign(host, changes);
        moment.isFolded = true;
      } else {
        hosts.set(request, changes);
      }
    }
  }
}
