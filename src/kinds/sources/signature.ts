import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import { Payload } from '../../model/payload.js';
import { bodyText } from './body.js';
import type { IngestRequest, Receiver, SecretNamed, Signing } from './contract.js';
import { fill, headerOf } from './places.js';

/** How a sender shows that it knows the secret. Its templates are those of `places.ts`. */
export interface Proof {
  /** In lower case. */
  header: string;
  /** The hash of an HMAC of the body, or `token` for the secret itself. Left out: `sha256`. */
  algorithm?: 'sha1' | 'sha256' | 'sha512' | 'token' | undefined;
  /** Left out: `hex`. */
  encoding?: 'hex' | 'base64' | undefined;
  prefix?: string | undefined;
  /** What parts the signatures of a sender that gives one for each of its secrets. */
  separator?: string;
  /** A template for what is signed before the body. */
  before?: string;
  /** The signed time, the milliseconds in its unit, and how many seconds it may be from now. */
  time?: { at: string; unit: number; window: number };
  /** Whether a secret that starts with `whsec_` stands for the bytes that follow in Base64. */
  decodesSecret?: boolean;
}

/** Long enough that no other kind of secret is decoded to a key that could be guessed. */
const ENCODED_SECRET = /^whsec_([A-Za-z0-9+/]{22,}={0,2})$/;

/** The `sha256=<hex>` signature that GitHub and Jira both send. */
export function hubSignature(secret: string, body: Buffer | string): string {
  return `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
}

/** A token is compared by its digest, so that not even its length shows in the time taken. */
function matches(proof: Proof, given: string[], secret: string, before: string, body: Buffer): boolean {
  const { algorithm = 'sha256', encoding = 'hex', decodesSecret } = proof;
  if (algorithm === 'token') {
    const digestOf = (token: Buffer): Buffer => hash('sha256', token, 'buffer');
    return given.some((token) =>
      timingSafeEqual(digestOf(Buffer.from(token, 'latin1')), digestOf(Buffer.from(secret))),
    );
  }
  const encoded = decodesSecret && ENCODED_SECRET.exec(secret)?.[1];
  const hmac = createHmac(algorithm, encoded ? Buffer.from(encoded, 'base64') : secret);
  const expected = Buffer.from(hmac.update(before).update(body).digest(encoding));
  return given.some((text) => {
    const signature = Buffer.from(encoding === 'hex' ? text.toLowerCase() : text);
    return signature.length === expected.length && timingSafeEqual(signature, expected);
  });
}

function signingBy(proof: Proof, { headers, body }: IngestRequest, secrets: () => (string | undefined)[]): Signing {
  const { prefix = '', separator, time } = proof;
  const value = headerOf(headers, proof.header);
  if (value === null) return 'unsigned';
  const given = (separator ? value.split(separator) : [value])
    .map((entry) => entry.trim())
    .flatMap((entry) => (entry.startsWith(prefix) ? entry.slice(prefix.length) : []));
  const payload = (): Payload => Payload.parse(bodyText(body));
  const before = proof.before ? fill(proof.before, headers, payload) : '';
  if (before === null || !secrets().some((secret) => secret && matches(proof, given, secret, before, body)))
    return 'wrong-signature';
  if (!time) return 'signed';
  const age = Date.now() - Number(fill(time.at, headers, payload)) * time.unit;
  return Math.abs(age) <= time.window * 1000 ? 'signed' : 'stale-signature';
}

/** Any one proof, by any secret, is enough. The secrets are not read for a request that gives no proof. */
export function signingOf(
  proofs: readonly Proof[],
  request: IngestRequest,
  secret: SecretNamed,
  { secondSecret }: { secondSecret?: string | undefined },
): Signing {
  const secrets = (): (string | undefined)[] => [secret(), secondSecret && secret(secondSecret)].flat();
  let signing: Signing = 'unsigned';
  for (const proof of proofs) {
    const found = signingBy(proof, request, secrets);
    if (found === 'signed') return found;
    if (signing === 'unsigned') signing = found;
  }
  return signing;
}

/** `hubSignature`, in this header. */
export function hubProof(header: string): Proof {
  return { header, prefix: 'sha256=' };
}

export function signedIn(header: string): Receiver['verify'] {
  const proofs = [hubProof(header)];
  return (request, secret, configuration) => signingOf(proofs, request, secret, configuration);
}
