import { readFunction, type FunctionKind } from '../../config/manifests/functionManifest.js';
import { messageOf } from '../../model/errors.js';
import { child, isObject, parseJson, type Json, type JsonObject } from '../../model/json/json.js';
import { truncate } from '../../model/text.js';
import { answererOf, type Answerer } from '../http/functionAnswer.js';
import { collectionPath, type ApiKind, type ApiObject, type Status } from './objects.js';

const DEDICATED = 'sluice.dev/dedicated';

export function pathOf({ plural }: ApiKind, { metadata }: ApiObject): string {
  return `/${metadata.namespace}/${plural}/${metadata.name}`;
}

/**
 * `kubectl apply` removes every key whose value is null, which leaves a pattern that passes more than was written. Its
 * record of the manifest still has them. Undefined when that has none.
 */
function recordOfNulls({ metadata }: ApiObject): string | undefined {
  const record = metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  return record?.includes('null') ? record : undefined;
}

function withNullsOf(applied: Json | undefined, stored: Json): Json {
  if (Array.isArray(applied) && Array.isArray(stored)) return stored.map((item, at) => withNullsOf(applied[at], item));
  if (!isObject(applied) || !isObject(stored)) return stored;
  return Object.fromEntries([
    ...Object.entries(applied).filter(([, value]) => value === null),
    ...Object.entries(stored).map(([key, value]) => [key, withNullsOf(child(applied, key), value)] as const),
  ]);
}

/** One generation of a Filter or Transform. It keeps little of the object, most of which is the cluster's bookkeeping. */
export class Resource {
  readonly kind: ApiKind<FunctionKind>;
  /** Where the controller answers for it. */
  readonly path: string;
  readonly uid: string;
  readonly generation: number;
  /** As `sluice function` takes it. */
  readonly manifest: JsonObject & { metadata: { name: string; namespace: string } };
  /** Exactly one of these two is set. */
  readonly answer: Answerer | undefined;
  readonly problem: string | undefined;
  readonly #applied: string | undefined;
  resourceVersion = '';
  status: Status | undefined;
  isDedicated = false;
  isEnding = false;

  constructor(kind: ApiKind<FunctionKind>, object: ApiObject) {
    const { name, namespace, uid, generation } = object.metadata;
    this.kind = kind;
    this.path = pathOf(kind, object);
    this.uid = uid;
    this.generation = generation;
    this.#applied = recordOfNulls(object);
    this.manifest = { kind: kind.kind, metadata: { name, namespace }, spec: object.spec ?? null };
    try {
      if (this.#applied) this.manifest.spec = withNullsOf(child(parseJson(this.#applied), 'spec'), object.spec ?? null);
      this.answer = answererOf(readFunction(this.manifest, []));
    } catch (error) {
      this.problem = truncate(messageOf(error), 2000);
    }
  }

  get apiPath(): string {
    const { name, namespace } = this.manifest.metadata;
    return `${collectionPath(this.kind, namespace)}/${name}`;
  }

  /** Applying a manifest that differs only in its nulls makes no new generation. */
  standsFor(object: ApiObject): boolean {
    const { uid, generation } = object.metadata;
    return uid === this.uid && generation === this.generation && recordOfNulls(object) === this.#applied;
  }

  /** Takes what can change within a generation. */
  update({ metadata, status }: ApiObject): void {
    this.resourceVersion = metadata.resourceVersion;
    this.status = status;
    this.isDedicated = metadata.annotations?.[DEDICATED] === 'true';
    this.isEnding = metadata.deletionTimestamp !== undefined;
  }
}
