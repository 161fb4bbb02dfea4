import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { configDefaults, defineConfig } from 'vitest/config';
import { V8_FLAGS } from './test/support/v8Flags.js';

/** These need no database. Every other suite runs once on each. */
const PURE = ['model', 'filters', 'steps', 'config', 'sources', 'destinations'].map(
  (folder) => `test/${folder}/**/*.test.ts`,
);
/** These use a database only as a means, so one is enough. */
const ONCE = [
  'test/console/**/*.test.ts',
  'test/project/**/*.test.ts',
  'test/kubernetes/**/*.test.ts',
  'test/brokers/**/*.test.ts',
  'test/client/**/*.test.ts',
  'test/faults/**/*.test.ts',
  'test/api/{protocol,senders}.test.ts',
  'test/cli/{offline,function,listen,configInCi,connection,consume,consumeStopping,send,tail}.test.ts',
  'test/examples/{apiBlueprints,laptopAgent,notations,setUps}.test.ts',
  'test/insight/{evaluate,requests}.test.ts',
  'test/polling/{dryRun,jiraRequests,teams}.test.ts',
  'test/operations/*Limits.test.ts',
  'test/store/sqliteLog.test.ts',
  'test/pipeline/devices.test.ts',
];
const POSTGRESQL_ONLY = ['test/replicas/**/*.test.ts'];
/** A module can be replaced only before it is loaded, so each of these gets a new worker. They run once. */
const ISOLATED = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .map((file) => `test/${file}`)
  .filter((file) => file.endsWith('.test.ts') && readFileSync(file, 'utf8').includes('vi.mock('));
const NOT_SHARED = [...configDefaults.exclude, ...ISOLATED];
const WITH_DATABASE = { include: ['test/**/*.test.ts'], exclude: [...NOT_SHARED, ...PURE, ...ONCE] };

export default defineConfig({
  // Vite would load graphql's .mjs build while the dependencies load its CommonJS one, breaking instanceof.
  resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
  test: {
    // Much of a test's time is spent waiting for a database or another process.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    // Loading the server takes longer than most files' tests, so a worker loads it once for all its files.
    isolate: false,
    execArgv: V8_FLAGS,
    globalSetup: ['test/support/bundle.ts'],
    restoreMocks: true,
    // Generous, because no test measures time: these only end a run that hangs.
    testTimeout: 180_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    reporters: ['default', './test/support/skipReporter.ts'],
    projects: [
      { extends: true, test: { name: 'once', include: [...PURE, ...ONCE], exclude: NOT_SHARED } },
      { extends: true, test: { name: 'isolated', include: ISOLATED, isolate: true } },
      {
        extends: true,
        test: { name: 'sqlite', ...WITH_DATABASE, exclude: [...WITH_DATABASE.exclude, ...POSTGRESQL_ONLY] },
      },
      {
        extends: true,
        test: {
          name: 'postgresql',
          env: { TEST_PROVIDER: 'postgresql' },
          ...(process.env.TEST_DATABASE_URL
            ? { ...WITH_DATABASE, globalSetup: ['test/support/template.ts'] }
            : { include: ['test/support/noPostgresql.ts'] }),
        },
      },
    ],
  },
});
