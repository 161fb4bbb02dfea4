// Spares an integration that is far from all its limits from reading its ledger, and from dating each charge twice.
import { MINUTE } from '../../model/duration.js';
import { chargesBy } from '../../store/tables/charges.js';
import { lineAfter } from '../../store/tables/deliveries.js';
import type { Tx } from '../../store/write/tx.js';
import type { Integration } from '../catalog/resources.js';
import { optionsOf } from '../deliver/options.js';
import { accountOf, windowOf } from './ledger.js';

/** Within this many runs of a limit, each is checked against the ledger. */
const NEAR = 1000;
/** A charge that keeps its run's deadline as its date counts for longer than it must, by at most this part of a window. */
const SLACK = 1 / 100;
/** Counting reads all the integration's charges. */
const RECOUNT_AFTER = MINUTE;

/** Only if nothing but its own starts can use up room, and each uses the same. */
function isForeseeable({ definition, guards }: Integration, runTime: number): boolean {
  if (definition.group !== undefined || optionsOf(definition).reportsLater) return false;
  return guards.all.every(
    ({ check, limits = [] }) =>
      !check &&
      limits.every((limit) => limit.estimate === undefined && limit.most > NEAR && runTime <= windowOf(limit) * SLACK),
  );
}

async function roomFor({ sql, now }: Tx, { id, guards }: Integration): Promise<number> {
  if ((await lineAfter(sql, id, '')) !== undefined) return 0;
  let room = Infinity;
  for (const limit of guards.all.flatMap(({ limits = [] }) => limits)) {
    const [fullest] = await chargesBy(sql, [id], accountOf(limit.by, ''), now - windowOf(limit), 'runs', 1);
    room = Math.min(room, limit.most - (fullest?.runs ?? 0));
  }
  return room;
}

/**
 * How many more runs can start before any account is full, even if all of them go on the fullest. It holds for as long
 * as one worker starts them all, so each worker has its own. A rollback or a refund only leaves it too low.
 */
export class Headroom {
  #integration: Integration | undefined;
  #runs = 0;
  #countedAt = -Infinity;

  /** Call for every start. Returns whether these runs, of at most `runTime` milliseconds, leave all limits far off. */
  async take(tx: Tx, integration: Integration, runs: number, runTime: number): Promise<boolean> {
    const isEligible = isForeseeable(integration, runTime);
    const isSpent = this.#runs - runs < NEAR && performance.now() - this.#countedAt > RECOUNT_AFTER;
    if (isEligible && (isSpent || integration !== this.#integration)) {
      this.#runs = await roomFor(tx, integration);
      this.#integration = integration;
      this.#countedAt = performance.now();
    }
    this.#runs -= runs;
    return isEligible && this.#runs >= NEAR;
  }
}
