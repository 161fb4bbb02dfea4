// What every kind of source provides. Nothing here touches the store.
import type { IncomingHttpHeaders } from 'node:http';
import type { FilterRule } from '../../model/definitions.js';
import type { IncomingEvent } from '../../model/event.js';
import type { Json, JsonObject } from '../../model/json/json.js';
import type { Notice } from '../../model/notice.js';
import type { Payload } from '../../model/payload.js';
import type { Kind } from '../kind.js';
import type { Recall } from '../steps/contract.js';
import type { Commenting, Comments } from './comments.js';
import type { BrokerReader } from './consuming.js';
import type { Copy } from './copies.js';
import type { NamedIssue } from './issues.js';

/** The way to a field of a payload. */
export type Keys = readonly string[];

/** Its `schema` is that of a source's `configuration`, which only the kind itself reads. */
export interface SourceKind<Configuration = object> extends Kind<Configuration> {
  /** The exclude rules of a source that gives none. */
  defaultRules: readonly FilterRule[];
  /** One line about an event, from what an integration's steps left of its payload. */
  summarize(eventType: string, payload: Payload): string;
  /** Where else its payloads hold what these keys name. Steps ask every kind, since an event may have been passed on. */
  copiesOf?(keys: Keys): Copy[];
  receive: Receiver<Configuration>;
  open?: OpenIntake<Configuration>;
  service?: Service<Configuration>;
  /** For a kind whose events are taken from a broker. It loads the broker's library. */
  consume?(this: void, configuration: Configuration): Promise<BrokerReader>;
  /** For a kind whose settings can say who sends to it. They may not have been validated yet. */
  senderOf?(configuration: Configuration): Sender | undefined;
  providers?: readonly KnownProvider[];
  /** False for a type that it can never give with these settings. Left out: it can give any. */
  gives?(eventType: string, configuration: Configuration): boolean;
  /** Takes an issue's web address or its reference. */
  readIssue?(this: void, pasted: string): NamedIssue<Configuration> | null;
  /** For a kind whose events are what Sluice says of itself. */
  eventOfNotice?: (notice: Notice) => IncomingEvent;
}

/** Who signs the webhooks of a source that has no `service`. */
export interface Sender {
  title: string;
  /** Where to add the webhook, and what to paste there. */
  advice: string;
  /** It makes the secret. Otherwise it takes one. */
  givesSecret: boolean;
  /** Its payloads are a service's, and not the user's to shape. */
  isProvider: boolean;
  /** Exclude rules that follow the kind's `defaultRules`. */
  rules?: readonly FilterRule[] | undefined;
  recall?: Recall | undefined;
}

export interface KnownProvider {
  name: string;
  title: string;
  /** The settings that make it a source's sender. */
  configuration: JsonObject;
}

export type Signing = 'signed' | 'unsigned' | 'wrong-signature' | 'stale-signature';

/** Gives a stored secret or, with no name, the source's own, of which there are two during a rotation. */
export type SecretNamed = (name?: string) => string | string[] | undefined;

/** Its messages are read as requests to an `http` source are. */
export type BrokerKind<Configuration = object> = Kind<Configuration> &
  Required<Pick<SourceKind<Configuration>, 'consume'>>;

/** How requests to a source's address become events. */
export interface Receiver<Configuration = object> {
  /** A request that is not `signed` needs a key. */
  verify(request: IngestRequest, secret: SecretNamed, configuration: Configuration): Signing;
  /** Every problem is an `InputError`. A kind with a `service` must need no setting: its webhooks are read again later. */
  read(request: IngestRequest, configuration: Configuration): Reading;
  /** The header that names the event, where the body does not. */
  eventHeader?: string;
}

export interface Reading {
  events: IncomingEvent[];
  /** A key that came in the body, and that no payload holds any more. */
  writeKey?: string | null;
  /** The sender's id for the whole request. */
  requestKey?: string | null;
  /** Equal for a request and its repeat. */
  requestContent?: string | null;
  /** Text that the sender must get back, such as the challenge of a handshake. */
  answer?: string | undefined;
}

/** For a kind that takes events of any shape from the user's own code and pages. Their references may name people. */
export interface OpenIntake<Configuration = object> {
  /** Finds an ingest key in a body that has not been parsed. */
  findKey(body: Buffer): string | null;
  /** Those whose pages may send events. */
  origins(configuration: Configuration): readonly string[];
  /** The event that a payload is when it comes alone. */
  eventOf(payload: Payload, configuration: Configuration): IncomingEvent;
  /** The fields that the settings name as the reference. */
  refFields(configuration: Configuration): Keys[];
  /** What the settings make of an event that comes with a type and ids of its own. */
  picked(payload: Payload, configuration: Configuration): { eventType: string | null; keys: string[] };
  /** The reference that the settings point to. */
  pickedRef(payload: Payload, configuration: Configuration): string | null;
}

/** For a kind with an API of its own, which is polled and completes webhooks. */
export interface Service<Configuration = object> {
  /** The setting that must be given before there is anything to poll. */
  pollSetting: string;
  /** Null when the settings name no address. */
  endpoint(configuration: Configuration): Endpoint | null;
  /** Loads the connector. The services' libraries are slow to load, so a server with no such source never does. */
  connect(configuration: Configuration, credential: string, options: ConnectorOptions): Promise<Connector>;
  /** A token in the server's environment, for sources at one address that name no secret. */
  serverToken?: { variables: readonly string[]; address: string; note: string };
  /** Why these settings cannot do without a secret, if they cannot. */
  secretNeeded?(configuration: Configuration): string | undefined;
  /** The settings that are on, and do nothing without a credential. */
  needingCredential?(configuration: Configuration): string[];
  /** Whose streams the service itself lists, when the settings name none. */
  listedOwner?(configuration: Configuration): string | undefined;
  /** For a service on whose issues Sluice can write. Its connector then has `comments`. */
  comments?: Commenting;
  lookUp: LookUp<Configuration>;
  setup: Setup<Configuration>;
}

export interface Endpoint {
  address: string;
  /** What divides a credential's rate limit. It is part of a stored key. */
  limitedBy?: string | null;
  /** What narrows the items of a stream. It is part of the stored key of each cursor. */
  narrowedBy?: string | null;
}

/** What decides whether a webhook waits for `Connector.complete`, and how. */
export interface LookUp<Configuration = object> {
  /** The headers that `read` uses. Others may hold a key, and are not kept. */
  keptHeaders: RegExp;
  /** Equal for the events of one issue, which wait in order. */
  itemOf(event: IncomingEvent): string | null;
  /** Whether the event lacks what order and guards go by, or what the settings ask for. */
  isEssential(event: IncomingEvent, configuration: Configuration): boolean;
  /** The field under which a look-up adds what was not sent. */
  adds: Keys;
  /** A list that a look-up adds, of only such values as rules and guards name. */
  addsNamed?: Keys;
  /** A field that a look-up may replace although it was sent. */
  replaces?(event: IncomingEvent): Keys | null;
}

/** What helps someone to set a source up. */
export interface Setup<Configuration = object> {
  exampleAddress: string;
  /** Takes an address as people copy it. */
  readAddress(pasted: string): Recognised<Configuration> | null;
  /** The repositories or projects that the settings name, in a few words. Empty for none. */
  watched(configuration: Configuration): string;
  tokenAdvice: string;
  webhookAdvice: string;
}

export interface Recognised<Configuration = object> {
  configuration: Configuration;
  /** A name for the source. */
  name: string;
}

export interface IngestRequest {
  /** What follows `/ingest/<source name>`, such as `/v1/batch`. Usually empty. */
  path: string;
  headers: IncomingHttpHeaders;
  /** The bytes that a signature covers. */
  body: Buffer;
}

/** Part of a pass. `cursor` is stored in the same commit as `events`, and a later pass continues from it. */
export interface PollPage {
  events: IncomingEvent[];
  cursor: Json;
  /** More pages follow. Continuing from this one finishes that pass, and may miss what has happened since it began. */
  unfinished?: boolean;
  /** Something that the user should know although the pass goes on. */
  warning?: string;
}

export interface PollRequest {
  /** The cursor of the last page that was stored, or null on the first pass. */
  cursor: Json;
  /** Epoch milliseconds. Nothing that happened earlier is reported. */
  since: number;
  signal: AbortSignal;
}

/** A source's client of its service. One lives as long as the source's configuration and credential, so it may cache. */
export interface Connector {
  readonly comments?: Comments;
  /** Checks the credential, and names the repositories or projects. Each has a cursor of its own. */
  streams(signal: AbortSignal): Promise<string[]>;
  /** One pass over one stream. It may repeat events, which their keys then drop, but never skips one. */
  poll(stream: string, request: PollRequest): AsyncIterable<PollPage>;
  /**
   * Adds to webhook events what only the API knows, and after them any events that follow from that. It throws a
   * `PollError` when the service cannot be asked. A refusal that a poll would get too is an answer, unless it would
   * lose an event. `signal` matters only if a request is needed.
   */
  complete(events: IncomingEvent[], signal: AbortSignal): Promise<IncomingEvent[]>;
}

export interface ConnectorOptions {
  /** Milliseconds for one request, its body included. */
  requestTimeout: number;
  /** Called before each request. It throws a `PollError` while the credential is rate limited. */
  beforeRequest: () => void;
  /** Left out for settings that are not stored. */
  wanted?: Wanted;
}

/** What a source's rules and guards ask of `LookUp.addsNamed`. */
export interface Wanted {
  /** They change with the configuration. */
  values(): readonly string[];
  /** Reports one that cannot be looked up. */
  warn(problem: string): void;
}

export type PollFault = 'unauthorized' | 'not-found' | 'rate-limited' | 'unreachable' | 'bad-response' | 'bad-settings';

/** A service's failure. The message says what to fix, and holds no credential. */
export class PollError extends Error {
  readonly fault: PollFault;
  /** Epoch milliseconds before which the credential must not be used. */
  readonly retryAt: number | null;

  constructor(fault: PollFault, message: string, retryAt: number | null = null) {
    super(message);
    this.fault = fault;
    this.retryAt = retryAt;
  }
}
