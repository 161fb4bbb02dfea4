// What a kind of step says of itself, and what it compiles to.
import type { Path } from '../../model/errors.js';
import type { Device, RuleInput } from '../../model/event.js';
import type { Json } from '../../model/json/json.js';
import type { Payload } from '../../model/payload.js';
import type { Kind } from '../kind.js';
import type { HiddenValues } from './hiddenValues.js';

/** The lists in which a step can stand: a source's `enrich` and an integration's `steps`. */
export type Stage = 'enrich' | 'steps';

/** The digests made so far for one event, so that no value is hashed twice. A `Set` fits. */
export interface Digests {
  has(text: string): boolean;
  add(digest: string): void;
}

/** A trait's name, the time of the event that gave it, and its value. The value is left out when it was too large. */
export type Trait = [name: string, at: number, value: Json] | [name: string, at: number];

/** What is known under one `userId` or `anonymousId`. Plain JSON, which may hold integers past 2^53. */
export type Profile = {
  traits: Trait[];
  /** Of an `anonymousId`: the profile key of the one user seen with it, or null once there have been two. */
  user?: string | null;
};

/** The profiles of one source, by key. A `Map` fits. */
export type Profiles = {
  get(key: string): Profile | undefined;
  set(key: string, profile: Profile): void;
};

/** What a source's steps know of an event besides its payload. */
export interface Arrival {
  /** The payload before any step. */
  sent: Json;
  occurredAt: number;
  /** When it is stored. */
  now: number;
  profiles: Profiles;
  device?: Device | undefined;
  /** Told of each value that a step hides. */
  hidden?: HiddenValues | undefined;
  /** The source's redacting steps: all of them, and those that stand after the step that keeps profiles. */
  redactions: { all: Edit; later: Edit };
}

/** Changes fields, and cannot fail on any payload. Returns `root` itself when it changes nothing. */
export type Edit = (root: Json, digests: Digests, arrival?: Arrival) => Json;

export interface EditStep {
  edit: Edit;
  /** Its output need not be measured against the limits. */
  onlyShrinks?: boolean;
  /** For a step that keeps profiles, the keys of those that it reads. A source can have one such step. */
  profileKeys?(this: void, root: Json, loaded?: Pick<Profiles, 'get'>): string[];
}

/** Adds what a sender leaves out of an event and gave in earlier ones. It runs before the source's own steps. */
export type Recall = Required<Pick<EditStep, 'edit' | 'profileKeys'>>;

/** The payload to go on with, or the reason for dropping the event. To throw is to fail the event. */
export type Transform = (input: RuleInput, digests: Digests) => Payload | string | Promise<Payload | string>;

interface Description<Settings, Stages, Step> extends Kind<Settings> {
  stages: Stages;
  /** The keys of each field that it decides by or copies elsewhere. No keys stand for the whole payload. */
  reads(settings: Settings): (readonly string[])[];
  /** Only for a step that hides values: their fields, as written. Data that it cannot read is then refused. */
  redacts?(this: void, settings: Settings): string[];
  /** Takes settings as written, which passed `schema` or an earlier release's checks. May throw an `InputError`. */
  compile(settings: Settings, path: Path): Step;
}

/** Only an edit can stand in `enrich`, where an event is neither dropped nor waited for. */
export type StepKind<Settings = unknown> =
  | Description<Settings, readonly Stage[], EditStep>
  | Description<Settings, readonly ['steps'], Transform>;
