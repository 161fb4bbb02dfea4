// The one way out to a destination. Addresses are checked as each connection is made, so a name cannot pass a check
// and then resolve to something else.
import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import type { Agent } from 'undici';
import { compileAddressPolicy, type AddressPolicy } from './addressPolicy.js';
import type { Outbound } from './contract.js';
import { Exchange, OutboundError } from './exchange.js';

type AddressCheck = (address: string) => string | null;

function refused(reason: string): OutboundError {
  return new OutboundError(`The destination is at ${reason}.`);
}

/** Hands the socket only those answers that the policy allows. */
function checkedLookup(refusalOf: AddressCheck): LookupFunction {
  return (hostname, options, callback) => {
    lookup(hostname, { ...options, all: true }, (error, answers) => {
      if (error) return callback(error, []);
      const refusals = answers.map(({ address }) => refusalOf(address));
      const allowed = answers.filter((_, index) => refusals[index] === null);
      const [first] = allowed;
      if (!first) callback(refused(refusals[0] ?? 'no address'), []);
      else if (options.all) callback(null, allowed);
      else callback(null, first.address, first.family);
    });
  };
}

/** undici is loaded for the first delivery, to keep it out of the start-up time. */
async function createAgent(refusalOf: AddressCheck): Promise<Agent> {
  const { Agent, buildConnector } = await import('undici');
  const connect = buildConnector({ lookup: checkedLookup(refusalOf) });
  return new Agent({
    // Each attempt has one deadline of its own instead.
    headersTimeout: 0,
    bodyTimeout: 0,
    connect(options, callback) {
      // An IP literal is never looked up.
      const refusal = isIP(options.hostname) ? refusalOf(options.hostname) : null;
      if (refusal === null) connect(options, callback);
      else queueMicrotask(() => callback(refused(refusal), null));
    },
  });
}

export function createOutbound(policy: AddressPolicy): Outbound {
  const refusalOf = compileAddressPolicy(policy);
  let loading: Promise<Agent> | undefined;
  let closed = false;
  return {
    async post(request) {
      if (closed) return { kind: 'unreached', error: 'Sluice is stopping.' };
      const agent = await (loading ??= createAgent(refusalOf));
      const { origin, path, headers, body } = request;
      return new Promise((resolve) => {
        agent.dispatch({ origin, path, method: 'POST', headers, body }, new Exchange(request, resolve));
      });
    },
    async close() {
      closed = true;
      await (await loading)?.destroy();
    },
  };
}
