import { Button, Fieldset, Group, Stack, Text } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { Fragment, useState, type KeyboardEvent, type ReactNode } from 'react';
import { useBlocker } from 'react-router';
import type { Action, Problem } from '../api/useAction.js';
import { useCanEdit } from '../shell/viewer.js';
import { ConfirmDialog } from './buttons.js';
import { submitting } from './forms.js';
import { Problems } from './states.js';

/** Options for `navigate` once the thing is deleted, when its edits are no longer worth a question. */
export const AFTER_DELETING = { state: 'deleted' };

/** Asks before unsaved edits are lost. Addresses that start with `within` keep them. */
export function UnsavedGuard({ isDirty, within }: { isDirty: boolean; within?: string }): ReactNode {
  const blocker = useBlocker(
    ({ currentLocation, nextLocation: { pathname, state } }) =>
      isDirty &&
      state !== AFTER_DELETING.state &&
      pathname !== currentLocation.pathname &&
      !(within && pathname.startsWith(within)),
  );
  useWindowEvent('beforeunload', (event) => isDirty && event.preventDefault());
  return (
    <ConfirmDialog
      isOpen={blocker.state === 'blocked'}
      question="Leave without saving?"
      consequence="Your edits on this page will be lost."
      verb="Leave"
      cancel="Keep editing"
      onClose={() => blocker.reset?.()}
      onConfirm={() => blocker.proceed?.()}
    />
  );
}

/** Saved rules act on live events at once, so Enter in a half-filled field must not save them. */
function ignoreEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter' && event.target instanceof HTMLInputElement) event.preventDefault();
}

const CONFLICT =
  'Not saved: someone else has saved a newer revision. Discard your edits to see it, and make them again.';

/** The API's own words for a conflict are meant for programs. */
function reworded(problem: Problem): Problem {
  return problem.path?.includes('expectedRevision') ? { message: CONFLICT } : problem;
}

interface Props {
  isDirty: boolean;
  action: Action;
  onSave: () => unknown;
  onDiscard: () => void;
  /** For content that hides its own controls from a read key. */
  hidesControls?: boolean;
  children: ReactNode;
}

/** Fields with a Save bar under them. A read key gets the fields switched off, and no bar. */
export function EditForm({ isDirty, action, onSave, onDiscard, hidesControls, children }: Props): ReactNode {
  const canEdit = useCanEdit();
  // A new key also clears text that never became a value, such as YAML with a mistake.
  const [discards, setDiscards] = useState(0);
  function discard(): void {
    onDiscard();
    action.clear();
    setDiscards(discards + 1);
  }
  return (
    <Stack component="form" onSubmit={submitting(onSave)} onKeyDown={ignoreEnter} miw={0}>
      <Fieldset variant="unstyled" disabled={!canEdit && !hidesControls} miw={0} m={0}>
        <Stack>
          <Fragment key={discards}>{children}</Fragment>
        </Stack>
      </Fieldset>
      {canEdit && (
        <Stack className="panel save-bar" mod={{ dirty: isDirty }} gap="xs" pos={isDirty ? undefined : 'static'}>
          <Problems problems={action.problems.map(reworded)} />
          <Group gap="xs">
            <Text size="sm" c={isDirty ? undefined : 'dimmed'} flex={1} role="status">
              {isDirty ? 'Unsaved changes' : 'No unsaved changes'}
            </Text>
            {isDirty && (
              <Button variant="default" onClick={discard}>
                Discard
              </Button>
            )}
            <Button type="submit" disabled={!isDirty} loading={action.isBusy}>
              Save
            </Button>
          </Group>
        </Stack>
      )}
    </Stack>
  );
}
