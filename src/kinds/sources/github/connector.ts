import { obtain } from '../../../lib/maps.js';
import type { IncomingEvent } from '../../../model/event.js';
import { child, isObject } from '../../../model/json/json.js';
import type { Comments } from '../comments.js';
import type { Connector, ConnectorOptions, PollPage, PollRequest, Wanted } from '../contract.js';
import type { Reading } from './ask.js';
import { withFiles } from './changedFiles.js';
import { resultsAfter } from './checkEvents.js';
import { pollResults } from './checkWatch.js';
import { GitHubClient } from './client.js';
import { gitHubComments } from './comments.js';
import type { GitHubConfiguration } from './configuration.js';
import { isSettled, listFrom, openCursor, OVERLAP } from './cursor.js';
import { textAt } from './fields.js';
import { ForkPulls } from './forkPulls.js';
import { PageSize } from './pageSize.js';
import { Pass } from './pass.js';
import { Permissions } from './permissions.js';
import { RepositoryUpdates } from './repositoryUpdates.js';
import { Teams } from './teams.js';

/** So few repositories are each read in every pass, which finds at once an assignment that moves no date. */
const FEW = 5;

class GitHubConnector implements Connector {
  readonly comments: Comments;
  readonly #configuration: GitHubConfiguration;
  readonly #client: GitHubClient;
  readonly #permissions: Permissions;
  readonly #teams: Teams;
  readonly #forkPulls: ForkPulls;
  readonly #repositoryUpdates: RepositoryUpdates;
  readonly #pageSizes = new Map<string, PageSize>();
  readonly #schema = { hasAssignedActors: true };
  /** By stream, what the listing found. Each serves one poll. */
  #updates = new Map<string, number>();
  /** Of the streams that were passed over since the listing, the one that has gone unread the longest. */
  #stalest: { stream: string; readTo: number } | null = null;

  constructor(configuration: GitHubConfiguration, client: GitHubClient, wanted: Wanted | undefined) {
    this.#configuration = configuration;
    this.#client = client;
    this.comments = gitHubComments(client);
    this.#permissions = new Permissions(client);
    this.#teams = new Teams(client, wanted);
    this.#forkPulls = new ForkPulls(client);
    this.#repositoryUpdates = new RepositoryUpdates(client, configuration.owner ?? '');
  }

  async streams(signal: AbortSignal): Promise<string[]> {
    const { owner, name } = this.#configuration;
    if (!owner) return [];
    // GitHub ignores case in names.
    const names = [...new Map([name ?? []].flat().map((each) => [each.toLowerCase(), each])).values()];
    if (name !== undefined && names.length <= FEW) {
      await this.#client.checkCredential(signal);
      return names.map((each) => `${owner}/${each}`);
    }
    const found = await (name === undefined
      ? this.#repositoryUpdates.ofOwner(signal)
      : this.#repositoryUpdates.ofNames(names, signal));
    const updates = [...found].map(([each, updatedAt]) => [`${owner}/${each}`, updatedAt] as const);
    // One at rest is read all the same, so that in time each is searched for such assignments.
    this.#updates = new Map(updates.filter(([stream]) => updates.length > FEW && stream !== this.#stalest?.stream));
    this.#stalest = null;
    return updates.map(([stream]) => stream);
  }

  async *poll(stream: string, request: PollRequest): AsyncGenerator<PollPage> {
    // GitHub dates in whole seconds, so a happening just after `since` can look earlier.
    const since = Math.floor(request.since / 1000) * 1000;
    const cursor = openCursor(request.cursor, since);
    // Turned on for a repository that has been polled before, `checks` starts from the present.
    const from = request.cursor === null ? since : Math.max(since, this.#client.serviceTime - OVERLAP);
    if (this.#configuration.checks) cursor.watch ??= { from, marks: {}, running: {} };
    else delete cursor.watch;
    const updatedAt = this.#updates.get(stream) ?? Infinity;
    this.#updates.delete(stream);
    if (isSettled(cursor, updatedAt)) {
      const readTo = listFrom(cursor);
      if (readTo < (this.#stalest?.readTo ?? Infinity)) this.#stalest = { stream, readTo };
      // The cursor stays where it is, so whatever the listing could not see is still ahead of it.
      yield { events: [], cursor, unfinished: false };
      return;
    }
    const pageSize = obtain(this.#pageSizes, stream, () => new PageSize());
    const reading = this.#reading(stream, request.signal, pageSize);
    for await (const page of new Pass(reading, cursor, since).pages(this.#permissions)) {
      yield await this.#completePage(reading, page);
    }
    // A page of their own, so that a credential that may not read checks holds up no other event.
    if (cursor.watch) {
      const events = await pollResults(reading, cursor.watch);
      yield await this.#completePage(reading, { events, cursor, unfinished: false });
    }
  }

  async complete(events: IncomingEvent[], signal: AbortSignal): Promise<IncomingEvent[]> {
    return (await Promise.all(events.map((event) => this.#complete(event, signal)))).flat();
  }

  async #complete(sent: IncomingEvent, signal: AbortSignal): Promise<IncomingEvent[]> {
    const { checks, files } = this.#configuration;
    const withAccess = await this.#teams.add(await this.#withPermission(sent, signal), 'forWebhook', signal);
    const events = [await this.#forkPulls.complete(withAccess, signal)];
    const stream = textAt(sent.payload.value, 'repository', 'full_name');
    if (!(checks || files) || !stream.includes('/')) return events;
    const reading = this.#reading(stream, signal, new PageSize());
    if (checks) events.push(...(await resultsAfter(reading, sent)));
    return files ? withFiles(reading, events) : events;
  }

  #reading(stream: string, signal: AbortSignal, pageSize: PageSize): Reading {
    return { client: this.#client, schema: this.#schema, pageSize, signal, stream, warnings: new Set() };
  }

  /** It also passes on the warnings since the last page. */
  async #completePage(reading: Reading, page: PollPage): Promise<PollPage> {
    let events: IncomingEvent[] = [];
    for (const event of page.events)
      events.push(await this.#teams.add(event, 'forPoll', reading.signal, reading.warnings));
    if (this.#configuration.files) events = await withFiles(reading, events);
    const warning = [...reading.warnings].join(' ');
    reading.warnings.clear();
    return { ...page, events, ...(warning && { warning }) };
  }

  async #withPermission(event: IncomingEvent, signal: AbortSignal): Promise<IncomingEvent> {
    const body = event.payload.value;
    const user = child(body, 'user');
    const login = textAt(user, 'login');
    const repository = textAt(body, 'repository', 'full_name');
    if (!isObject(user) || !login || !repository.includes('/')) return event;

    const permission = await this.#permissions.of(repository, login, 'forWebhook', signal);
    return permission === null ? event : { ...event, payload: event.payload.with({ user: { ...user, permission } }) };
  }
}

/** `credential` is a token, or with `appId` the App's private key. Throws a `PollError` for a malformed `baseUrl`. */
export function createGitHubConnector(
  configuration: GitHubConfiguration,
  credential: string,
  options: ConnectorOptions,
): Connector {
  return new GitHubConnector(configuration, new GitHubClient(configuration, credential, options), options.wanted);
}
