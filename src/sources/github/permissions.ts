import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { PollError } from '../contract.js';
import { isNotFound, type GitHubClient } from './client.js';
import type { QueryProblem } from './failures.js';
import { permissionsQuery } from './queries.js';

const FRESH_MS = 10 * 60_000;
const LOGINS_PER_QUERY = 50;
/** Milliseconds before each further try of a webhook's look-up. */
const RETRY_DELAYS = [100, 500];

/** Null when the credential may not see the repository's collaborators. */
export type Permission = string | null;

type Collaborators = { edges: ({ permission: string; node: { login: string } } | null)[] | null } | null;

function isRefusal(problem: QueryProblem): boolean {
  return isNotFound(problem) || problem.type === 'FORBIDDEN' || problem.type === 'INSUFFICIENT_SCOPES';
}

function isPassing(error: unknown): boolean {
  return error instanceof PollError && (error.fault === 'unreachable' || error.fault === 'bad-response');
}

/** An App is not a collaborator, and a deleted account has no access. */
function canCollaborate(login: string): boolean {
  return !login.endsWith('[bot]') && login !== 'ghost';
}

function cacheKey(repository: string, login: string): string {
  return `${repository} ${login}`.toLowerCase();
}

/** People's access to repositories, which are named as `owner/name`. */
export class Permissions {
  readonly #client: GitHubClient;
  /** Each source has one, and with `max` it would take its megabyte while still empty. */
  readonly #cache = new LRUCache<string, { permission: Permission; readAt: number }>({
    maxSize: 50_000,
    sizeCalculation: () => 1,
  });
  readonly #pending = new Map<string, Promise<void>>();

  constructor(client: GitHubClient) {
    this.#client = client;
  }

  /** The last answer. Call `refresh` first. */
  of(repository: string, login: string): Permission {
    return canCollaborate(login) ? (this.#cache.get(cacheKey(repository, login))?.permission ?? null) : 'none';
  }

  /** Looks up the logins that have no fresh answer. */
  async refresh(repository: string, logins: Iterable<string>, signal: AbortSignal): Promise<void> {
    const wanted = [...new Set(logins)].filter((login) => this.#isDue(repository, login));
    for (let start = 0; start < wanted.length; start += LOGINS_PER_QUERY) {
      await this.#lookUp(repository, wanted.slice(start, start + LOGINS_PER_QUERY), signal);
    }
  }

  /** Shares one request among a burst of webhooks from one person. Each waits only as long as its own signal allows. */
  async refreshShared(repository: string, login: string, signal: AbortSignal): Promise<void> {
    if (!this.#isDue(repository, login)) return;
    signal.throwIfAborted();
    const key = cacheKey(repository, login);
    const lookUp =
      this.#pending.get(key) ?? this.#insist(repository, login, signal).finally(() => this.#pending.delete(key));
    this.#pending.set(key, lookUp);
    await new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal.reason as Error);
      signal.addEventListener('abort', giveUp);
      void lookUp.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
    });
  }

  /** An old answer never stands in: access may have been given or taken away since. */
  #isDue(repository: string, login: string): boolean {
    const readAt = this.#cache.get(cacheKey(repository, login))?.readAt ?? -Infinity;
    return canCollaborate(login) && Date.now() - readAt >= FRESH_MS;
  }

  async #insist(repository: string, login: string, signal: AbortSignal): Promise<void> {
    for (const delay of RETRY_DELAYS) {
      try {
        return await this.refresh(repository, [login], signal);
      } catch (error) {
        if (!isPassing(error)) throw error;
      }
      await sleep(delay);
    }
    return this.refresh(repository, [login], signal);
  }

  async #lookUp(repository: string, logins: string[], signal: AbortSignal): Promise<void> {
    const [owner, name] = repository.split('/');
    const variables = { owner, name, ...Object.fromEntries(logins.map((login, index) => [`login${index}`, login])) };
    const data = await this.#client.query<{ repository?: Record<string, Collaborators> | null }>(
      permissionsQuery(logins.length),
      variables,
      { signal, tolerate: isRefusal },
    );
    for (const [index, login] of logins.entries()) {
      const edges = data.repository?.[`login${index}`]?.edges;
      const edge = edges?.find((each) => each?.node.login.toLowerCase() === login.toLowerCase());
      const permission = edges ? (edge?.permission.toLowerCase() ?? 'none') : null;
      this.#cache.set(cacheKey(repository, login), { permission, readAt: Date.now() });
    }
  }
}
