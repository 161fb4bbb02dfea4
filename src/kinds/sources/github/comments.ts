// The status comment goes through GraphQL, so that it draws on the quota that polling does.
import type { Json } from '../../../model/json/json.js';
import type { Comments } from '../comments.js';
import { PollError } from '../contract.js';
import { nextCursor } from './ask.js';
import { isNotFound, type GitHubClient } from './client.js';
import { loginOf } from './event.js';
import { textAt } from './fields.js';
import type { Connection } from './nodes.js';
import { PAGE, repositoryQuery } from './queries.js';
import { markIn, statusMarkdown } from './statusText.js';

const GRANT_WRITE = 'Grant read and write access to Issues and Pull requests.';

const LOGIN = 'query StatusLogin { viewer { login } }';
const COMMENTS = `id comments(first: 100, after: $after) { ${PAGE} nodes { id body author { __typename login } } }`;
const FIND = repositoryQuery(
  'FindStatus',
  `item: issueOrPullRequest(number: $number) { ... on Issue { ${COMMENTS} } ... on PullRequest { ${COMMENTS} } }`,
  { number: 'Int!' },
);
const POST = `mutation PostStatus($id: ID!, $body: String!) {
  addComment(input: { subjectId: $id, body: $body }) { commentEdge { node { id } } }
}`;
const EDIT = `mutation EditStatus($id: ID!, $body: String!) {
  updateIssueComment(input: { id: $id, body: $body }) { issueComment { id } }
}`;

type Found = { repository?: { item: { id: string; comments: Connection<Json> | null } | null } | null };

function notFound(): PollError {
  return new PollError('not-found', `GitHub: the issue is gone, or hidden from the credential. ${GRANT_WRITE}`);
}

export function gitHubComments(client: GitHubClient): Comments {
  const ask = <Data = Json>(query: string, variables: object, signal: AbortSignal): Promise<Data> =>
    client.query(query, variables, { signal, tolerate: isNotFound, advice: GRANT_WRITE });
  let known = '';
  const login = async (signal: AbortSignal): Promise<string> => {
    known ||= textAt(await ask(LOGIN, {}, signal), 'viewer', 'login');
    if (!known) throw new PollError('bad-response', "GitHub did not name the credential's account.");
    return known;
  };
  return {
    login,
    async find(issueRef, mark, signal) {
      const self = await login(signal);
      const [, owner, name, number] = /^([^/]+)\/(.+)#(\d{1,9})$/.exec(issueRef) ?? [];
      if (!number) throw notFound();
      for (let after: string | null = null; ;) {
        const data: Found = await ask(FIND, { owner, name, number: Number(number), after }, signal);
        const item = data.repository?.item;
        if (!item) throw notFound();
        if (!item.comments?.nodes) throw new PollError('bad-response', 'GitHub did not list the comments.');
        const own = item.comments.nodes.find(
          (node) =>
            markIn(textAt(node, 'body')) === mark &&
            loginOf(textAt(node, 'author', 'login'), textAt(node, 'author', '__typename')) === self,
        );
        after = own ? null : nextCursor(item.comments, after);
        if (!after) return { issueId: item.id, commentId: textAt(own, 'id') || null };
      }
    },
    async post(id, comment, signal) {
      const data = await ask(POST, { id, body: statusMarkdown(comment) }, signal);
      const commentId = textAt(data, 'addComment', 'commentEdge', 'node', 'id');
      if (!commentId) throw notFound();
      return commentId;
    },
    async edit(_issueRef, id, comment, signal) {
      const data = await ask(EDIT, { id, body: statusMarkdown(comment) }, signal);
      return textAt(data, 'updateIssueComment', 'issueComment', 'id') !== '';
    },
  };
}
