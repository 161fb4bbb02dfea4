// Brings each resource's status, and its Service if it has one, in step with its spec. Copies of the controller need no
// leader: they want the same, and a write that is based on an old version is refused.
import { isDeepStrictEqual } from 'node:util';
import { InputError, messageOf } from '../../model/errors.js';
import type { Log } from '../http/functionServer.js';
import { ApiError, hasCode, type Cluster } from './cluster.js';
import { keepService } from './dedicated.js';
import { readyOf, type Condition, type Status } from './objects.js';
import type { Resource } from './resource.js';

const AT_ONCE = 8;
/** Milliseconds. */
const LONGEST_PAUSE = 30_000;

export interface ReconcilerOptions {
  cluster: Cluster;
  /** By path. */
  resources: ReadonlyMap<string, Resource>;
  hasService(resource: Resource): boolean;
  publicUrl: string;
  image: string | undefined;
  log: Log;
}

type Outcome = Omit<Condition, 'type' | 'lastTransitionTime'> & { url?: string };

const notReady = (reason: string, message: string): Outcome => ({ status: 'False', reason, message });

function statusOf({ generation, status }: Resource, url: string, outcome: Outcome): Status {
  const before = readyOf(status);
  const since = before?.status === outcome.status ? before.lastTransitionTime : undefined;
  const lastTransitionTime = since ?? new Date().toISOString().replace(/\.\d+/, '');
  return {
    observedGeneration: generation,
    address: { url },
    conditions: [{ type: 'Ready', ...outcome, lastTransitionTime }],
  };
}

export class Reconciler {
  readonly #options: ReconcilerOptions;
  /** Paths. */
  readonly #waiting = new Set<string>();
  readonly #busy = new Set<Resource>();
  readonly #askedAgain = new WeakSet<Resource>();
  readonly #tries = new WeakMap<Resource, { count: number; at: number }>();
  #running = 0;

  constructor(options: ReconcilerOptions) {
    this.#options = options;
  }

  add(path: string): void {
    this.#waiting.add(path);
    if (this.#running < AT_ONCE) void this.#work();
  }

  async #work(): Promise<void> {
    this.#running++;
    for (const path of this.#waiting) {
      this.#waiting.delete(path);
      const resource = this.#options.resources.get(path);
      if (!resource || resource.isEnding || this.#options.cluster.signal.aborted) continue;
      if (this.#busy.has(resource)) this.#askedAgain.add(resource);
      else await this.#takeTurn(resource);
    }
    this.#running--;
  }

  /**
   * Each turn that writes or fails is followed by a longer pause. That spaces out retries, and also the corrections of
   * copies that disagree, as they do about the image during an upgrade.
   */
  async #takeTurn(resource: Resource): Promise<void> {
    const { cluster, log } = this.#options;
    const release = (): void => {
      this.#busy.delete(resource);
      if (this.#askedAgain.delete(resource)) this.add(resource.path);
    };
    let needsPause = false;
    this.#busy.add(resource);
    try {
      await this.#reconcile(resource, () => (needsPause = true));
    } catch (error) {
      needsPause = true;
      this.#askedAgain.add(resource);
      const isExpected = hasCode(error, 409) || cluster.signal.aborted;
      if (!isExpected) log(`Cannot update ${resource.path}, and will try again. ${messageOf(error)}`);
    }
    if (!needsPause) return release();
    const [last, at] = [this.#tries.get(resource), performance.now()];
    const count = last && at - last.at < 2 * LONGEST_PAUSE ? last.count + 1 : 0;
    this.#tries.set(resource, { count, at });
    setTimeout(release, Math.min(25 * 2 ** count, LONGEST_PAUSE)).unref();
  }

  async #reconcile(resource: Resource, onWrite: () => void): Promise<void> {
    const { cluster, publicUrl } = this.#options;
    const { resourceVersion, problem, isDedicated } = resource;
    let outcome: Outcome = problem ? notReady('InvalidSpec', problem) : { status: 'True' };
    let failure: Error | undefined;
    try {
      if (isDedicated || this.#options.hasService(resource))
        outcome = (await this.#service(resource, onWrite)) ?? outcome;
    } catch (error) {
      if (!(error instanceof InputError || error instanceof ApiError) || hasCode(error, 409)) throw error;
      failure = error;
      const advice = hasCode(error, 404) ? 'Is Knative Serving installed? ' : '';
      if (isDedicated && !problem) outcome = notReady('ServiceFailed', advice + error.message);
    }
    // The controller answers for every resource, and stands in while a Service is missing or serves an older spec.
    const { url = publicUrl + resource.path, ...ready } = outcome;
    const status = statusOf(resource, url, ready);
    if (!isDeepStrictEqual(status, resource.status)) {
      onWrite();
      await cluster.call('PATCH', `${resource.apiPath}/status`, { metadata: { resourceVersion }, status });
    }
    if (failure) throw failure;
  }

  async #service(resource: Resource, onWrite: () => void): Promise<Outcome | undefined> {
    const { cluster, image } = this.#options;
    const { resourceVersion } = resource;
    const service = await keepService(cluster, resource, image, async () => {
      // A copy whose watch lags would otherwise undo what another has just done.
      const latest = await cluster.find(resource.apiPath);
      if (latest?.metadata.resourceVersion !== resourceVersion) throw new ApiError(409, 'The resource has changed.');
      onWrite();
    });
    if (!service) return undefined;
    const { metadata, status } = service;
    const ready = status?.observedGeneration === metadata.generation ? readyOf(status) : undefined;
    const url = status?.address?.url;
    if (ready?.status === 'True' && url) return { status: 'True', url };
    const message = `The Knative Service ${metadata.name} is not ready. ${ready?.message ?? ''}`.trim();
    return { status: ready?.status === 'False' ? 'False' : 'Unknown', reason: 'ServiceNotReady', message };
  }
}
