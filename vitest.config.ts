import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Vite would load graphql's .mjs build while the dependencies load its CommonJS one, breaking instanceof.
  resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
  test: {
    include: ['test/**/*.test.ts'],
    // Generous, because no test measures time: these only end a run that hangs.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
