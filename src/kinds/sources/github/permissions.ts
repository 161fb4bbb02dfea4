// A person's role in a repository. Only REST counts what comes through a team or the organisation.
import { child, valueAt, type Json } from '../../../model/json/json.js';
import { PollError } from '../contract.js';
import { Answers, type Asking } from './answers.js';
import { isNotFound, type GitHubClient } from './client.js';
import { RedirectError } from './failures.js';
import { textAt } from './fields.js';
import { namesOf, repositoryQuery } from './queries.js';

/** Null when the credential may not see the repository's collaborators. */
type Permission = string | null;
/** `repository` is `owner/name`. */
type Question = [repository: string, login: string];

/** Highest first, each with its flag in `user.permissions`. */
const ROLES = Object.entries({ admin: 'admin', maintain: 'maintain', write: 'push', triage: 'triage', read: 'pull' });
const CURRENT_NAME = repositoryQuery('CurrentName', 'nameWithOwner');

/** A custom role counts as the one that it is built on. `permission` knows no maintain or triage. */
function roleIn(answer: Json): string {
  const role =
    ROLES.find(([name]) => name === child(answer, 'role_name')) ??
    ROLES.find(([, flag]) => valueAt(answer, 'user', 'permissions', flag) === true);
  const name = role?.[0] ?? textAt(answer, 'permission');
  if (name) return name;
  throw new PollError('bad-response', 'GitHub sent no complete answer about a permission. Check baseUrl.');
}

async function askRole(client: GitHubClient, [repository, login]: Question, signal: AbortSignal): Promise<Permission> {
  const [owner, repo] = repository.split('/');
  const route = '/repos/{owner}/{repo}/collaborators/{login}';
  const { status, body } = await client.get(`${route}/permission`, { owner, repo, login }, signal);
  if (status !== 200) return textAt(body, 'message').endsWith('is not a user') ? 'none' : null;
  const role = roleIn(body);
  // Every stranger may read a public repository, and must not pass for someone who was given access.
  if (role !== 'read') return role;
  return (await client.get(route, { owner, repo, login }, signal)).status === 204 ? 'read' : 'none';
}

async function roleOf(client: GitHubClient, [repository, login]: Question, signal: AbortSignal): Promise<Permission> {
  try {
    return await askRole(client, [repository, login], signal);
  } catch (error) {
    if (!(error instanceof RedirectError)) throw error;
    // A webhook that has waited may bear a name that its repository has lost, which only GraphQL still answers to.
    const data = await client.query<Json>(CURRENT_NAME, namesOf(repository), { signal, tolerate: isNotFound });
    const current = textAt(data, 'repository', 'nameWithOwner');
    return current ? askRole(client, [current, login], signal) : null;
  }
}

/** An App is neither a collaborator nor in a team, and a deleted account has no access. */
export function isPerson(login: string): boolean {
  return !login.endsWith('[bot]') && login !== 'ghost';
}

/** People's access to repositories, which are named as `owner/name`. */
export class Permissions {
  readonly #roles: Answers<Question, Permission>;

  constructor(client: GitHubClient) {
    this.#roles = new Answers((question, signal) => roleOf(client, question, signal));
  }

  async of(repository: string, login: string, asking: Asking, signal: AbortSignal): Promise<Permission> {
    return isPerson(login) ? this.#roles[asking]([repository, login], signal) : 'none';
  }
}
