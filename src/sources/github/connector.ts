import type { GitHubConfiguration } from '../../model/definitions.js';
import type { IncomingEvent } from '../../model/event.js';
import { child, isObject } from '../../model/json.js';
import { PollError, type Connector, type ConnectorOptions, type PollPage, type PollRequest } from '../contract.js';
import { GitHubClient, isNotFound } from './client.js';
import { textAt } from './fields.js';
import { present, type Connection } from './nodes.js';
import { PageSize } from './pageSize.js';
import { pollRepository } from './pass.js';
import { Permissions } from './permissions.js';
import { REPOSITORIES } from './queries.js';
import { nextCursor } from './readItems.js';

class GitHubConnector implements Connector {
  readonly #configuration: GitHubConfiguration;
  readonly #client: GitHubClient;
  readonly #permissions: Permissions;
  readonly #pageSizes = new Map<string, PageSize>();

  constructor(configuration: GitHubConfiguration, client: GitHubClient) {
    this.#configuration = configuration;
    this.#client = client;
    this.#permissions = new Permissions(client);
  }

  async streams(signal: AbortSignal): Promise<string[]> {
    const { owner, name } = this.#configuration;
    if (!owner) return [];
    if (name !== undefined) await this.#client.checkCredential(signal);
    const names = name === undefined ? await this.#repositoriesOf(owner, signal) : [name].flat();
    // GitHub ignores case in names.
    return [...new Map(names.map((each) => [each.toLowerCase(), `${owner}/${each}`])).values()];
  }

  poll(stream: string, request: PollRequest): AsyncIterable<PollPage> {
    const pageSize = this.#pageSizes.get(stream) ?? new PageSize();
    this.#pageSizes.set(stream, pageSize);
    const reading = { client: this.#client, pageSize, signal: request.signal };
    return pollRepository(reading, this.#permissions, stream, request);
  }

  complete(events: IncomingEvent[], signal: AbortSignal): Promise<IncomingEvent[]> {
    return Promise.all(events.map((event) => this.#withPermission(event, signal)));
  }

  async #repositoriesOf(owner: string, signal: AbortSignal): Promise<string[]> {
    type Data = { repositoryOwner: { repositories: Connection<{ name: string }> } | null };
    const names: string[] = [];
    let after: string | null = null;
    do {
      const data: Data = await this.#client.query(REPOSITORIES, { owner, after }, { signal, tolerate: isNotFound });
      if (!data.repositoryOwner) throw new PollError('not-found', `GitHub: owner not found: ${owner}. Check its name.`);
      names.push(...present(data.repositoryOwner.repositories).map(({ name }) => name));
      after = nextCursor(data.repositoryOwner.repositories, after);
    } while (after);
    if (names.length > 0) return names;
    throw new PollError('not-found', `GitHub: the credential can see no repository of ${owner}. Grant it access.`);
  }

  async #withPermission(event: IncomingEvent, signal: AbortSignal): Promise<IncomingEvent> {
    const body = event.payload.value;
    const user = child(body, 'user');
    const login = textAt(user, 'login');
    const repository = textAt(body, 'repository', 'full_name');
    if (!isObject(user) || !login || !repository.includes('/')) return event;

    await this.#permissions.refreshShared(repository, login, signal);
    const permission = this.#permissions.of(repository, login);
    return permission === null ? event : { ...event, payload: event.payload.with({ user: { ...user, permission } }) };
  }
}

/** `credential` is a token, or with `appId` the App's private key. Throws a `PollError` for a malformed `baseUrl`. */
export function createGitHubConnector(
  configuration: GitHubConfiguration,
  credential: string,
  options: ConnectorOptions,
): Connector {
  return new GitHubConnector(configuration, new GitHubClient(configuration, credential, options));
}
