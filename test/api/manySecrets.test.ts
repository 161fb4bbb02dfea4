import { expect, test, vi } from 'vitest';
import { startSluice } from '../support/server.js';

test('storing a secret does not read the others again', async () => {
  const sluice = await startSluice();
  const reads = vi.spyOn(sluice.app.store.sql, 'all');
  for (const value of ['old', 'new']) for (const name of ['a', 'b']) await sluice.setSecret(name, `${value} ${name}`);
  expect(['a', 'b'].map((name) => sluice.app.catalog.secret(name))).toEqual(['new a', 'new b']);
  expect(reads).toHaveBeenCalled();
  expect(reads.mock.calls.filter(([statement]) => statement.includes('"Secret"'))).toEqual([]);
});
