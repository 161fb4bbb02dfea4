/**
 * A fifth of a test process's work would go on optimising code that it hardly runs again, so only the hottest is.
 * Later versions of Node have no such flag.
 */
export const V8_FLAGS = process.version.startsWith('v20.') ? ['--interrupt-budget=1000000'] : [];
