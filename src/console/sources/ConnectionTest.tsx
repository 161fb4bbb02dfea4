import { Alert, Button } from '@mantine/core';
import { CircleCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { TestConnectionDocument, type TestConnectionInput } from '../../generated/console/graphql.js';
import { useAction } from '../api/useAction.js';
import { count } from '../ui/format.js';
import { Problems } from '../ui/states.js';

const MOST_NAMED = 5;

/** `prepare` gives the settings to try, or null if it could not. A `key` made of them clears an outdated result. */
export function ConnectionTest({
  prepare,
}: {
  prepare: () => TestConnectionInput | Promise<TestConnectionInput | null>;
}): ReactNode {
  const { run, isBusy, problems } = useAction();
  const [found, setFound] = useState<string[]>();
  async function test(): Promise<void> {
    setFound(undefined);
    const input = await prepare();
    if (input) setFound((await run(TestConnectionDocument, { input }))?.found);
  }
  return (
    <>
      <Button variant="default" mr="auto" loading={isBusy} onClick={() => void test()}>
        Test connection
      </Button>
      <Problems problems={problems.map(({ message }) => ({ message }))} />
      {found && (
        <Alert color="green" p="sm" icon={<CircleCheck size={18} />}>
          Connected. Found {found.slice(0, MOST_NAMED).join(', ') || 'nothing to poll'}
          {found.length > MOST_NAMED && ` and ${count(found.length - MOST_NAMED)} more`}.
        </Alert>
      )}
    </>
  );
}
