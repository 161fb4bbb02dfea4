/** The stated limits. Input past one is refused with a message that names it, and nothing is stored. */
export const LIMITS = {
  requestBytes: 25 * 1024 * 1024,
  batchEvents: 10_000,
  jsonDepth: 200,
  conditionDepth: 32,
  filterRules: 10_000,
  subscriptionsPerKey: 10_000,
  hops: 16,
  pageSize: 1000,
  queryDepth: 15,
  queryAliases: 100,
  queryTokens: 100_000,
  queryCost: 200_000,
  frameBytes: 1024 * 1024,
} as const;
