// Which proxy a request goes through. undici and Axios each read these variables in their own way, and both would send
// a request for this machine, with its credentials, to the proxy. So the choice is made here for all of them.
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { InputError } from '../model/errors.js';

type HostTest = (host: string, port: string) => boolean;

/** Null means a direct connection. */
export type ProxyChoice = (target: URL) => URL | null;

/** Without the brackets of an IPv6 address, or the final dot of a name. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|[\].]$/g, '');
}

/** The lower-case spelling wins, as it does for curl. */
function variable(environment: NodeJS.ProcessEnv, name: string): string {
  return environment[name.toLowerCase()]?.trim() || environment[name]?.trim() || '';
}

function proxyIn(environment: NodeJS.ProcessEnv, name: string): URL | null {
  const text = variable(environment, name);
  if (text === '') return null;
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url && /^https?:$/.test(url.protocol) && !/%(?![\da-f]{2})/i.test(url.username + url.password)) return url;
  // The value is not quoted, since it may hold a password.
  throw new InputError(`${name} must be an address such as http://proxy.example.com:3128, or be left unset.`);
}

function inNetwork(range: string): HostTest {
  const [base, length] = ipaddr.parseCIDR(range);
  return (host) => {
    const address = isIP(host) ? ipaddr.process(host) : null;
    return address?.kind() === base.kind() && address.match(base, length);
  };
}

/** One entry of `NO_PROXY`. */
function exemption(entry: string): HostTest {
  if (entry === '*') return () => true;
  if (ipaddr.isValidCIDR(entry)) return inNetwork(entry);
  if (isIP(entry) === 6) return inNetwork(`${entry}/128`);
  const [, name, onlyPort] = /^(?:\*?\.|\[)?(.*?)[\].]?(?::(\d+))?$/.exec(entry)!;
  return (host, port) => (host === name || host.endsWith(`.${name}`)) && (onlyPort ?? port) === port;
}

/** Throws an `InputError` that names a variable which cannot be used. */
export function readProxies(environment: NodeJS.ProcessEnv = process.env): ProxyChoice {
  const plain = proxyIn(environment, 'HTTP_PROXY');
  const secure = proxyIn(environment, 'HTTPS_PROXY');
  const listed =
    variable(environment, 'NO_PROXY')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  // To a proxy, these would mean its own machine.
  const exemptions = ['localhost', '127.0.0.0/8', '::1', '0.0.0.0', ...listed].map(exemption);
  return (target) => {
    const [proxy, usualPort] = target.protocol === 'https:' ? [secure, '443'] : [plain, '80'];
    return proxy && !exemptions.some((covers) => covers(hostOf(target), target.port || usualPort)) ? proxy : null;
  };
}
