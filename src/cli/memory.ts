import { setFlagsFromString } from 'node:v8';

/** V8's defaults spend memory freely on a large machine, and keep a batch's payloads long after its commit. */
export function conserveMemory(): void {
  // By default the heap may grow to four times what is live before it is collected. At 30, streams slow by a tenth.
  setFlagsFromString('--heap-growing-percent=60');
  // V8 takes the lists of a batch for long-lived and puts them in the old heap, where they hold on to their contents.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Little outlives a request, so to wake other threads for it costs more CPU than they save.
  setFlagsFromString('--no-parallel-scavenge');
}
