// Answers for every Filter and Transform of a cluster, from one process.
import type { FunctionKind } from '../../config/manifests/functionManifest.js';
import { InputError, UnavailableError } from '../../model/errors.js';
import type { Answer, FunctionRequest } from '../http/functionAnswer.js';
import { serveFunctions, type FunctionServer, type Log } from '../http/functionServer.js';
import { HttpError } from '../http/http.js';
import { findCluster } from './cluster.js';
import { MANAGED_BY } from './dedicated.js';
import { FUNCTION_KINDS, KNATIVE_SERVICE, type ApiKind, type ApiObject } from './objects.js';
import { Reconciler } from './reconciler.js';
import { pathOf, Resource } from './resource.js';
import { Threads } from './threads.js';
import { watch, type Watcher } from './watch.js';

function publicUrlIn({ SLUICE_PUBLIC_URL }: NodeJS.ProcessEnv): string | undefined {
  const url = SLUICE_PUBLIC_URL?.trim().replace(/\/+$/, '');
  if (!url || (/^https?:\/\/[^?#]+$/.test(url) && URL.canParse(url))) return url || undefined;
  throw new InputError('expected an address such as https://sluice.example.com', ['SLUICE_PUBLIC_URL']);
}

/** The path of the resource that owns a Service. */
function ownerOf({ metadata: { namespace, ownerReferences: [owner] = [] } }: ApiObject): string {
  return `/${namespace}/${FUNCTION_KINDS.find(({ kind }) => kind === owner?.kind)?.plural}/${owner?.name}`;
}

export async function startController(environment: NodeJS.ProcessEnv, log: Log): Promise<FunctionServer> {
  const publicUrl = publicUrlIn(environment);
  const stop = new AbortController();
  const cluster = await findCluster(stop.signal);
  const resources = new Map<string, Resource>();
  /** The uid of each Service, by its owner's path. */
  const services = new Map<string, string>();
  const unlisted = new Set(FUNCTION_KINDS);
  const threads = new Threads();

  function checkReady(): void {
    if (unlisted.size > 0) throw new UnavailableError('The controller has not yet read every resource.');
  }

  function answer(request: FunctionRequest, url: string): Answer | Promise<Answer> {
    checkReady();
    const resource = resources.get(url) ?? resources.get(url.replace(/\/?(\?.*)?$/, ''));
    // Knative retries both 404 and 503.
    if (!resource) throw new HttpError(404, 'No Filter or Transform has this address.');
    if (!resource.answer) throw new UnavailableError(`The ${resource.kind.kind} is invalid. ${resource.problem}`);
    const named = (given: Answer): Answer =>
      given.logLine ? { ...given, logLine: `${resource.path}: ${given.logLine}` } : given;
    const answered = threads.answer(resource, resource.answer, request);
    return answered instanceof Promise ? answered.then(named) : named(answered);
  }

  const server = await serveFunctions({ answer, checkReady }, environment, log);
  const reconciler = new Reconciler({
    cluster,
    resources,
    hasService: ({ path }) => services.has(path),
    publicUrl: publicUrl ?? server.url,
    image: environment.SLUICE_IMAGE?.trim(),
    log,
  });

  const functionWatcher = (kind: ApiKind<FunctionKind>): Watcher => ({
    kind,
    put(object) {
      const known = resources.get(pathOf(kind, object));
      const resource = known?.standsFor(object) ? known : new Resource(kind, object);
      resource.update(object);
      resources.set(resource.path, resource);
      reconciler.add(resource.path);
    },
    remove: (object) => resources.delete(pathOf(kind, object)),
    listed(uids) {
      for (const [path, resource] of resources)
        if (resource.kind === kind && !uids.has(resource.uid)) resources.delete(path);
      unlisted.delete(kind);
    },
  });
  const forgetService = (path: string): void => (services.delete(path), reconciler.add(path));
  const serviceWatcher: Watcher = {
    kind: KNATIVE_SERVICE,
    labelSelector: `${MANAGED_BY}=sluice`,
    isOptional: true,
    put(service) {
      services.set(ownerOf(service), service.metadata.uid);
      reconciler.add(ownerOf(service));
    },
    remove: (service) => forgetService(ownerOf(service)),
    listed(uids) {
      for (const [path, uid] of services) if (!uids.has(uid)) forgetService(path);
    },
  };
  for (const watcher of [...FUNCTION_KINDS.map(functionWatcher), serviceWatcher]) void watch(cluster, watcher, log);
  return { url: server.url, close: () => (stop.abort(), server.close()) };
}
