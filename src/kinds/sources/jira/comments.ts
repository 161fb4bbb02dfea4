import type { JsonObject } from '../../../model/json/json.js';
import type { Comments, StatusComment } from '../comments.js';
import { PollError } from '../contract.js';
import { badAnswer, ifFound, type JiraApi } from './api.js';
import { objectAt, textAt } from './fields.js';
import { allRows, offsetPages } from './paging.js';
import { plainText } from './richText.js';
import { shapeUser } from './shapes.js';
import { markIn, statusDocument, statusWiki } from './statusText.js';

const GRANT_WRITE = 'Give the account Browse Projects, Add Comments and Edit Own Comments in the project.';
/** Without it, a service desk would show the comment to its customer. Other projects ignore it. */
const INTERNAL = { key: 'sd.public.comment', value: { internal: true } };

/** Jira refuses a comment with 400 as well as with 403. Null in place of a 404. */
async function save(
  api: JiraApi,
  issue: string,
  id: string | null,
  comment: StatusComment,
): Promise<JsonObject | null> {
  const body = api.cloud ? statusDocument(comment) : statusWiki(comment);
  try {
    return await ifFound(api.saveComment(issue, id, { body, properties: [INTERNAL] }));
  } catch (error) {
    if (!(error instanceof PollError) || !['unauthorized', 'bad-settings'].includes(error.fault)) throw error;
    await api.checkToken();
    throw new PollError('unauthorized', `Jira: the comment was refused. ${GRANT_WRITE}`);
  }
}

function notFound(): PollError {
  return new PollError('not-found', `Jira: the issue is gone, or hidden from the account. ${GRANT_WRITE}`);
}

export function jiraComments(signedIn: (signal: AbortSignal) => Promise<JiraApi>): Comments {
  let known: string | undefined;
  const login = async (signal: AbortSignal): Promise<string> =>
    (known ??= textAt(shapeUser(await (await signedIn(signal)).account()), 'login') ?? '');
  return {
    login,
    async find(issueId, mark, signal) {
      const api = await signedIn(signal);
      const self = await login(signal);
      const rows = await ifFound(allRows(offsetPages('comments', (startAt) => api.comments(issueId, startAt))));
      if (!rows) throw notFound();
      const own = rows.find(
        (row) => shapeUser(objectAt(row, 'author')).login === self && markIn(plainText(row.body).text) === mark,
      );
      return { issueId, commentId: textAt(own, 'id') };
    },
    async post(issueId, comment, signal) {
      const saved = await save(await signedIn(signal), issueId, null, comment);
      if (!saved) throw notFound();
      const id = textAt(saved, 'id');
      if (id === null) throw badAnswer('the comment');
      return id;
    },
    edit: async (issueRef, id, comment, signal) => (await save(await signedIn(signal), issueRef, id, comment)) !== null,
  };
}
