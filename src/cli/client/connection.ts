import { baseUrl, type Connection } from '../../client/transport.js';
import { dataDirOf, readDataFile } from '../../server/process/dataFolder.js';
import { EXIT, Failure } from '../failure.js';

function setting(environment: NodeJS.ProcessEnv, name: string): string | undefined {
  return environment[name]?.trim() || undefined;
}

/** The admin token of the server that runs with these settings. */
export function localToken(environment: NodeJS.ProcessEnv): string | undefined {
  return setting(environment, 'SLUICE_ADMIN_TOKEN') ?? readDataFile(dataDirOf(environment), 'admin-token');
}

function checkedUrl(address: string): string {
  const url = baseUrl(address);
  if (url) return url;
  throw new Failure(EXIT.usage, 'SLUICE_URL must be an address such as https://sluice.example.com, with no password.');
}

/** The server that SLUICE_URL names, or else the one that last ran on the data folder. */
export function findConnection(environment: NodeJS.ProcessEnv): Connection {
  const dataDir = dataDirOf(environment);
  const localUrl = (): string | undefined => {
    const address = readDataFile(dataDir, 'server-url');
    return address && checkedUrl(address);
  };
  const givenUrl = setting(environment, 'SLUICE_URL');
  const url = givenUrl ? checkedUrl(givenUrl) : localUrl();
  if (!url) {
    const advice = 'Start one with `sluice serve`, or set SLUICE_URL and SLUICE_TOKEN.';
    throw new Failure(EXIT.unavailable, `No server has run on the data folder ${dataDir}.`, advice);
  }
  // The admin token goes to the server that it belongs to, and to no other.
  const token = setting(environment, 'SLUICE_TOKEN') ?? (url === localUrl() ? localToken(environment) : undefined);
  if (!token) throw new Failure(EXIT.denied, `Set SLUICE_TOKEN to a key for ${url}.`);
  if (!/^[ -~]+$/.test(token)) throw new Failure(EXIT.denied, 'SLUICE_TOKEN holds characters that no key has.');
  return { url, token };
}
