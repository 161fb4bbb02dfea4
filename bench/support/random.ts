/** Gives whole numbers from zero up to, but not including, `bound`. */
export type Random = (bound: number) => number;

/** A linear congruential generator, of which only the high bits are used. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1);
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}
