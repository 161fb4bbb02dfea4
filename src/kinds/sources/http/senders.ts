// Who signs the requests to an `http` source, by its settings.
import { oncePer } from '../../../lib/maps.js';
import type { KnownProvider, Receiver, Sender } from '../contract.js';
import { issueUrl, type NamedIssue } from '../issues.js';
import { hubProof, signingOf, type Proof } from '../signature.js';
import type { HttpConfiguration } from './configuration.js';
import type { Provider } from './providers/provider.js';
import { PROVIDERS } from './providers/providers.js';

const OWN_CODE = [hubProof('x-hub-signature-256')];
const OTHER: Sender = {
  title: 'Webhook',
  advice: 'Give the sender this address, and the secret that it is to sign with.',
  givesSecret: false,
  isProvider: false,
};

export const KNOWN_PROVIDERS: KnownProvider[] = Object.entries(PROVIDERS).map(([name, { title }]) => ({
  name,
  title,
  configuration: { provider: name },
}));

export function providerOf({ provider }: HttpConfiguration): Provider | undefined {
  return provider === undefined ? undefined : PROVIDERS[provider];
}

export function senderOf(configuration: HttpConfiguration): Sender | undefined {
  const provider = providerOf(configuration);
  if (!provider) return configuration.verify && OTHER;
  const { title, advice, givesSecret, rules, recall } = provider;
  return { title, advice, givesSecret, rules, recall, isProvider: true };
}

export function readIssue(pasted: string): NamedIssue<HttpConfiguration> | null {
  const url = issueUrl(pasted);
  for (const [name, tracker] of Object.entries(PROVIDERS)) {
    const ref = tracker.refIn?.(pasted, url);
    if (!ref) continue;
    return {
      service: tracker.title,
      ref,
      concernOf: ({ provider }) => (provider === undefined ? null : provider === name ? 'watches' : 'elsewhere'),
    };
  }
  return null;
}

const proofsOf = oncePer((configuration: HttpConfiguration): readonly Proof[] => {
  const { verify: proof } = configuration;
  return providerOf(configuration)?.proofs ?? (proof ? [{ ...proof, header: proof.header.toLowerCase() }] : OWN_CODE);
});

export const verify: Receiver<HttpConfiguration>['verify'] = (request, secret, configuration) =>
  signingOf(proofsOf(configuration), request, secret, configuration);
