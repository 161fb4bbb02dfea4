import { test } from 'vitest';

// Stands in for the PostgreSQL run of every suite, so that its absence shows in the results.
test('the suites on PostgreSQL', ({ skip }) =>
  skip('set TEST_DATABASE_URL to a server on which databases may be created'));
