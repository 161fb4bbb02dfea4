// The Knative Service of a resource that asks for one of its own.
import { hash } from 'node:crypto';
import { InputError } from '../../model/errors.js';
import { child, stringifyJson, type Json, type JsonObject } from '../../model/json/json.js';
import type { Cluster } from './cluster.js';
import { apiVersionOf, collectionPath, KNATIVE_SERVICE, type ApiObject } from './objects.js';
import type { Resource } from './resource.js';

export const MANAGED_BY = 'app.kubernetes.io/managed-by';

/** What the "restricted" Pod Security Standard asks of a container. The user is the image's. */
export const RESTRICTED: JsonObject = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

/** Linux starts no program with a variable of over 128 KB. */
const MOST_MANIFEST_KB = 120;

/** A resource's name may have dots and 253 characters. A Service's is one DNS label, to which Knative adds. */
function serviceName({ kind, manifest }: Resource): string {
  const name = `${kind.kind.toLowerCase()}-${manifest.metadata.name}`;
  if (/^[^.]{1,50}$/.test(name)) return name;
  return `${name.replaceAll('.', '-').slice(0, 41)}-${hash('sha256', name).slice(0, 8)}`;
}

function serviceFor(resource: Resource, image: string | undefined): { metadata: JsonObject; spec: JsonObject } {
  const { kind, uid, manifest } = resource;
  // Kubernetes would expand `$(NAME)` and `$$` in a variable's value.
  const value = stringifyJson(manifest).replaceAll('$', '\\u0024');
  if (!image) throw new InputError('The controller needs SLUICE_IMAGE to make a Service.');
  if (Buffer.byteLength(value) > MOST_MANIFEST_KB * 1024)
    throw new InputError(`A dedicated resource holds at most ${MOST_MANIFEST_KB} KB.`);
  const container = {
    image,
    args: ['function'],
    env: [
      { name: 'SLUICE_HOST', value: '0.0.0.0' },
      { name: 'SLUICE_MANIFEST', value },
    ],
    readinessProbe: { httpGet: { path: '/readyz' } },
    securityContext: RESTRICTED,
  };
  return {
    metadata: {
      name: serviceName(resource),
      // A function takes no key, so it is reachable only inside the cluster.
      labels: { [MANAGED_BY]: 'sluice', 'networking.knative.dev/visibility': 'cluster-local' },
      ownerReferences: [
        { apiVersion: apiVersionOf(kind), kind: kind.kind, name: manifest.metadata.name, uid, controller: true },
      ],
    },
    spec: { template: { spec: { automountServiceAccountToken: false, containers: [container] } } },
  };
}

/** Knative fills in defaults, which are no reason to write again. */
function includes(actual: Json | undefined, wanted: Json): boolean {
  if (typeof wanted !== 'object' || wanted === null) return actual === wanted;
  return Object.entries(wanted).every(([key, value]) => includes(child(actual, key), value));
}

/**
 * Creates, changes or deletes the resource's Service, and gives it as it now is. An invalid resource has none, as
 * Knative would go on serving the last revision that started. `mayWrite` throws to prevent a write.
 */
export async function keepService(
  cluster: Cluster,
  resource: Resource,
  image: string | undefined,
  mayWrite: () => Promise<void>,
): Promise<ApiObject | undefined> {
  const collection = collectionPath(KNATIVE_SERVICE, resource.manifest.metadata.namespace);
  const path = `${collection}/${serviceName(resource)}`;
  const actual = await cluster.find(path);
  const isOwned = actual?.metadata.ownerReferences?.some(({ uid }) => uid === resource.uid);
  const remove = async (): Promise<undefined> => {
    if (!actual || !isOwned) return;
    await mayWrite();
    await cluster.call('DELETE', path, { preconditions: { uid: actual.metadata.uid } });
  };
  if (!resource.isDedicated || resource.problem) return remove();
  if (actual && !isOwned)
    throw new InputError(`The Knative Service ${serviceName(resource)} exists, and is not this resource's.`);

  let wanted: ReturnType<typeof serviceFor>;
  try {
    wanted = serviceFor(resource, image);
  } catch (error) {
    await remove();
    throw error;
  }
  if (includes(actual as Json | undefined, wanted)) return actual;
  await mayWrite();
  if (!actual)
    return cluster.call('POST', collection, { apiVersion: apiVersionOf(KNATIVE_SERVICE), kind: 'Service', ...wanted });
  const { resourceVersion } = actual.metadata;
  return cluster.call('PATCH', path, { ...wanted, metadata: { ...wanted.metadata, resourceVersion } });
}
