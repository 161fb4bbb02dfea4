// Where a source's Jira is, and how to sign in to it.
import type { Config } from 'jira.js/config';
import { webUrl } from '../../../model/webUrl.js';
import { PollError, type ConnectorOptions } from '../contract.js';
import { ifFound, JiraApi } from './api.js';
import type { JiraConfiguration } from './configuration.js';
import { GATEWAY } from './shapes.js';

export interface JiraOptions extends ConnectorOptions {
  /** Where scoped tokens are used. Left out: Atlassian's gateway for a site that Atlassian hosts, else nowhere. */
  gateway?: string;
}

export class Site {
  /** Without a final slash. */
  readonly address: string;
  readonly #cloud: boolean;
  readonly #authentication: Config['authentication'];
  readonly #options: ConnectorOptions;
  readonly #gateway: string | undefined;
  /** The site itself, or its place on the gateway. */
  #host: string;
  #signedIn = false;

  constructor({ baseUrl = '', deployment }: JiraConfiguration, credential: string, options: JiraOptions) {
    const url = webUrl(baseUrl);
    if (!url || url.username !== '' || url.password !== '') {
      throw new PollError('bad-settings', 'To poll Jira, set baseUrl to an address like https://acme.atlassian.net.');
    }
    this.address = this.#host = url.origin + url.pathname.replace(/\/+$/, '');
    this.#cloud = deployment !== 'data-center';
    this.#authentication = authenticationFor(credential.trim(), this.#cloud);
    this.#options = options;
    this.#gateway = options.gateway ?? (/\.(atlassian\.net|jira\.com)$/.test(url.hostname) ? GATEWAY : undefined);
  }

  api(signal: AbortSignal, host = this.#host): JiraApi {
    return new JiraApi({ ...this.#options, host, authentication: this.#authentication, signal }, this.#cloud);
  }

  /** Costs no request once it is known where the token works. */
  async signedInApi(signal: AbortSignal): Promise<JiraApi> {
    if (!this.#signedIn) await this.signIn(signal);
    return this.api(signal);
  }

  /** Checks the token and gives the time. A scoped token looks like any other, but only the gateway takes it. */
  async signIn(signal: AbortSignal): Promise<number> {
    try {
      return await this.#signInAt(this.#host, signal);
    } catch (error) {
      const rejected = error instanceof PollError && error.fault === 'unauthorized';
      const host = rejected && this.#cloud && this.#host === this.address ? await this.#gatewayHost(signal) : null;
      if (host === null) throw error;
      return this.#signInAt(host, signal);
    }
  }

  async #signInAt(host: string, signal: AbortSignal): Promise<number> {
    const time = await this.api(signal, host).checkToken();
    this.#host = host;
    this.#signedIn = true;
    return time;
  }

  async #gatewayHost(signal: AbortSignal): Promise<string | null> {
    if (this.#gateway === undefined) return null;
    const visitor = new JiraApi({ ...this.#options, host: this.address, authentication: undefined, signal }, true);
    const cloudId = await ifFound(visitor.cloudId());
    return cloudId && `${this.#gateway}/ex/jira/${encodeURIComponent(cloudId)}`;
  }
}

function authenticationFor(credential: string, cloud: boolean): Config['authentication'] {
  // A personal access token is a bearer token, which jira.js knows only under this name. It holds no address.
  if (!cloud && /^[!-~]+$/.test(credential) && !credential.includes('@'))
    return { oauth2: { accessToken: credential } };
  const [, email, apiToken] = /^([^:]+):(.+)$/.exec(credential) ?? [];
  if (cloud && email && apiToken) return { basic: { email, apiToken } };
  const form = cloud ? 'Jira Cloud must be email:token' : 'Jira Data Center must be a personal access token';
  throw new PollError('bad-settings', `The secret for ${form}. Check the secret and deployment.`);
}
