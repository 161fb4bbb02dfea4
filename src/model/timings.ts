import { SECOND } from './duration.js';

/** How long the server waits for things, in milliseconds. They are no settings: only tests pass others. */
export const TIMINGS = {
  /** Between a replica's renewals of its leases. */
  heartbeat: SECOND,
  /** After this long without a heartbeat, others take a replica's shards. */
  leaseLife: 8 * SECOND,
  /** For work under way to finish when a shard is handed on, or at shutdown. */
  drain: 10 * SECOND,
  /** For requests and then deliveries to finish at shutdown. Past it the database is taken to be hanging. */
  shutdown: 20 * SECOND,
  /** A database connection in use that has been silent this long is taken for dead. */
  databaseSilence: 20 * SECOND,
  /** How long a replica may hold a lock that others need while the database waits for it. */
  databaseStall: 4 * SECOND,
  /** The most between tries that cost nothing. It is short, so that a backlog flows soon after an outage. */
  probe: 20 * SECOND,
  /** Before a request whose start was not stored is shown as running. */
  longRun: SECOND,
  /**
   * For the look-up of a webhook whose sender is waiting.
   * GitHub waits ten seconds for a webhook's answer, and never sends it again.
   */
  lookUp: 3 * SECOND,
  /** For a service to judge a source's query while the source is being saved. */
  queryCheck: 6 * SECOND,
  /** Between looks for waiting webhooks that another replica has left. */
  waitingScan: 2 * SECOND,
  /**
   * Between one credential's writes of status comments.
   * GitHub asks for a second between writes, and ends a request after ten.
   */
  commentGap: SECOND,
  /** Before a comment whose writing failed or was cut short is first tried again. */
  commentRetry: 10 * SECOND,
  /** Between looks for troubles to alert on. */
  monitor: SECOND,
  /** For a search to fill its page. It then says where to go on. */
  searchTime: 2 * SECOND,
  /** For which a server must be quiet before it extends the word index unasked. */
  quiet: 30 * SECOND,
};

export type Timings = typeof TIMINGS;
