import type { JsonObject } from '../../../../model/json/json.js';
import type { Sender } from '../../contract.js';
import type { Proof } from '../../signature.js';

/** All that Sluice knows of one sender of webhooks. Its templates are those of `places.ts`. */
export interface Provider extends Omit<Sender, 'isProvider'> {
  proofs: readonly Proof[];
  /** The first that can be filled in gives the type. */
  type: readonly string[];
  /** A request is a repeat when any of these is as it was before. */
  id: readonly string[];
  /** The first that can be filled in from the stored payload gives the reference. */
  ref: readonly string[];
  /** When it happened, as ISO text or epoch seconds. */
  time?: readonly string[];
  /** A request in which this can be filled in holds no event, and gets that text as its answer. */
  handshake?: readonly string[];
  /** Its answers have no body, which it would take for a message to show. */
  answersEmpty?: boolean;
  /** The field of a form that holds the payload as JSON. */
  formField?: string;
  /** Places in the body that are removed before it is stored. */
  credentials?: readonly string[];
  /** For an issue tracker: what a payload reports, in Sluice's own types and fields. Null leaves it as it is. */
  translate?(body: JsonObject): Happening[] | null;
  /** For an issue tracker: the reference in an issue's web address or, if there is no `url`, the text if it is one. */
  refIn?(pasted: string, url: URL | null): string | null;
}

export interface Happening {
  /** Left out: the provider's own. */
  type?: string;
  payload: JsonObject;
}
