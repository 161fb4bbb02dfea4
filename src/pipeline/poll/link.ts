import { SECOND } from '../../model/duration.js';
import type { IncomingEvent } from '../../model/event.js';
import type { Connector, ConnectorOptions, PollPage, PollRequest } from '../../sources/contract.js';
import type { Access } from './access.js';
import type { Account } from './account.js';

const REQUEST_TIMEOUT = 30 * SECOND;

/** The services' libraries are slow to load, so a server with no such source never does. */
async function connect({ connection, credential }: Access, options: ConnectorOptions): Promise<Connector> {
  if (connection.type === 'github') {
    const { createGitHubConnector } = await import('../../sources/github/connector.js');
    return createGitHubConnector(connection.configuration, credential, options);
  }
  const { createJiraConnector } = await import('../../sources/jira/connector.js');
  return createJiraConnector(connection.configuration, credential, options);
}

/** A connector that is made on first use, and keeps to its account's rate limit and turns. */
export class Link implements Connector {
  readonly access: Access;
  readonly account: Account;
  #made: Promise<Connector> | undefined;

  constructor(access: Access, account: Account) {
    this.access = access;
    this.account = account;
  }

  async streams(signal: AbortSignal): Promise<string[]> {
    const connector = await this.#connector;
    return this.#inTurn(() => connector.streams(signal));
  }

  async *poll(stream: string, request: PollRequest): AsyncGenerator<PollPage> {
    const pages = (await this.#connector).poll(stream, request)[Symbol.asyncIterator]();
    for (;;) {
      const next = await this.#inTurn(() => pages.next());
      if (next.done) return;
      yield next.value;
    }
  }

  /** It takes no turn, because the webhook's sender is waiting. */
  complete(events: IncomingEvent[]): Promise<IncomingEvent[]> {
    return this.#connector.then(
      (connector) => connector.complete(events),
      // Settings that no connector can be made from fail the polls, where they are logged.
      () => events,
    );
  }

  get #connector(): Promise<Connector> {
    const { account } = this;
    return (this.#made ??= connect(this.access, {
      requestTimeout: REQUEST_TIMEOUT,
      beforeRequest: () => account.throwIfLimited(),
      onLookUpFailure: (error) => account.note(error),
    }));
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.account.inTurn(() =>
      work().catch((error: unknown) => {
        this.account.note(error);
        throw error;
      }),
    );
  }
}
