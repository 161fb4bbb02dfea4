import { obtain } from '../../../lib/maps.js';
import type { IncomingEvent } from '../../../model/event.js';
import { child, isObject } from '../../../model/json/json.js';
import type { Connector, ConnectorOptions, PollPage, PollRequest } from '../contract.js';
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
import { pagesOf } from './pass.js';
import { Permissions } from './permissions.js';
import { RepositoryUpdates } from './repositoryUpdates.js';
import { Teams } from './teams.js';

/** So few repositories are each read in every pass, which finds at once an assignment that moves no date. */
const FEW = 5;

/** `credential` is a token, or with `appId` the App's private key. Throws a `PollError` for a malformed `baseUrl`. */
export function createGitHubConnector(
  configuration: GitHubConfiguration,
  credential: string,
  options: ConnectorOptions,
): Connector {
  const { owner = '', name, checks, files } = configuration;
  const client = new GitHubClient(configuration, credential, options);
  const permissions = new Permissions(client);
  const teams = new Teams(client, options.wanted);
  const forkPulls = new ForkPulls();
  const repositoryUpdates = new RepositoryUpdates(client, owner);
  const pageSizes = new Map<string, PageSize>();
  const schema = { hasAssignedActors: true };
  /** By stream, what the listing found. Each serves one poll. */
  let listed = new Map<string, number>();
  /** Of the streams that were passed over since the listing, the one that has gone unread the longest. */
  let stalest: { stream: string; readTo: number } | null = null;

  async function streams(signal: AbortSignal): Promise<string[]> {
    if (!owner) return [];
    // GitHub ignores case in names.
    const names = [...new Map([name ?? []].flat().map((each) => [each.toLowerCase(), each])).values()];
    if (name !== undefined && names.length <= FEW) {
      await client.checkCredential(signal);
      return names.map((each) => `${owner}/${each}`);
    }
    const found = await (name === undefined
      ? repositoryUpdates.ofOwner(signal)
      : repositoryUpdates.ofNames(names, signal));
    const updates = [...found].map(([each, updatedAt]) => [`${owner}/${each}`, updatedAt] as const);
    // One at rest is read all the same, so that in time each is searched for such assignments.
    listed = new Map(updates.filter(([stream]) => updates.length > FEW && stream !== stalest?.stream));
    stalest = null;
    return updates.map(([stream]) => stream);
  }

  async function* poll(stream: string, request: PollRequest): AsyncGenerator<PollPage> {
    // GitHub dates in whole seconds, so a happening just after `since` can look earlier.
    const since = Math.floor(request.since / 1000) * 1000;
    const cursor = openCursor(request.cursor, since);
    // Turned on for a repository that has been polled before, `checks` starts from the present.
    const from = request.cursor === null ? since : Math.max(since, client.serviceTime - OVERLAP);
    if (checks) cursor.watch ??= { from, marks: {}, running: {} };
    else delete cursor.watch;
    const updatedAt = listed.get(stream) ?? Infinity;
    listed.delete(stream);
    if (isSettled(cursor, updatedAt)) {
      const readTo = listFrom(cursor);
      if (readTo < (stalest?.readTo ?? Infinity)) stalest = { stream, readTo };
      // The cursor stays where it is, so whatever the listing could not see is still ahead of it.
      yield { events: [], cursor, unfinished: false };
      return;
    }
    const pageSize = obtain(pageSizes, stream, () => new PageSize());
    const reading = readingOf(stream, request.signal, pageSize);
    for await (const page of pagesOf({ reading, cursor, since }, permissions)) {
      yield await completePage(reading, page);
    }
    // A page of their own, so that a credential that may not read checks holds up no other event.
    if (cursor.watch) {
      const events = await pollResults(reading, cursor.watch);
      yield await completePage(reading, { events, cursor, unfinished: false });
    }
  }

  async function complete(sent: IncomingEvent, signal: AbortSignal): Promise<IncomingEvent[]> {
    const stream = textAt(sent.payload.value, 'repository', 'full_name');
    if (!stream.includes('/')) return [await teams.add(sent, 'forWebhook', signal)];
    const reading = readingOf(stream, signal, new PageSize());
    const withAccess = await teams.add(await withPermission(reading, sent), 'forWebhook', signal);
    const events = [await forkPulls.add(reading, withAccess)];
    if (checks) events.push(...(await resultsAfter(reading, sent)));
    return files ? withFiles(reading, events) : events;
  }

  function readingOf(stream: string, signal: AbortSignal, pageSize: PageSize): Reading {
    return { client, schema, pageSize, signal, stream, warnings: new Set() };
  }

  /** It also passes on the warnings since the last page. */
  async function completePage(reading: Reading, page: PollPage): Promise<PollPage> {
    let events: IncomingEvent[] = [];
    for (const event of page.events) events.push(await teams.add(event, 'forPoll', reading.signal, reading.warnings));
    if (files) events = await withFiles(reading, events);
    const warning = [...reading.warnings].join(' ');
    reading.warnings.clear();
    return { ...page, events, ...(warning && { warning }) };
  }

  async function withPermission({ stream, signal }: Reading, event: IncomingEvent): Promise<IncomingEvent> {
    const user = child(event.payload.value, 'user');
    const login = textAt(user, 'login');
    if (!isObject(user) || !login) return event;

    const permission = await permissions.of(stream, login, 'forWebhook', signal);
    return permission === null ? event : { ...event, payload: event.payload.with({ user: { ...user, permission } }) };
  }

  return {
    comments: gitHubComments(client),
    streams,
    poll,
    complete: async (events, signal) => (await Promise.all(events.map((event) => complete(event, signal)))).flat(),
  };
}
