import { Button, Fieldset, Group, Stack, Text } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { useState, type KeyboardEvent, type ReactNode } from 'react';
import { useBlocker } from 'react-router';
import type { Action, Problem } from '../api/useAction.js';
import type { FormField } from '../forms/formField.js';
import { ProblemsContext } from '../forms/problems.js';
import { submitting } from '../forms/submitting.js';
import { useCanEdit } from '../shell/viewer.js';
import { ConfirmDialog } from './buttons.js';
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
  /** Gives the labels by which problems are placed. */
  form?: readonly FormField[];
  children: ReactNode;
}

/** Fields with a Save bar under them. A read key gets the fields switched off, and no bar. */
export function EditForm({ isDirty, action, onSave, onDiscard, hidesControls, form, children }: Props): ReactNode {
  const canEdit = useCanEdit();
  // After an edit, a refusal may no longer be true of its field. The Save bar goes on listing it.
  const [outdated, setOutdated] = useState<readonly Problem[]>();
  function discard(): void {
    onDiscard();
    action.clear();
  }
  return (
    <Stack
      component="form"
      onSubmit={submitting(onSave)}
      onKeyDown={ignoreEnter}
      onChange={() => setOutdated(action.problems)}
      miw={0}
    >
      <Fieldset variant="unstyled" disabled={!canEdit && !hidesControls} miw={0} m={0}>
        <Stack>
          <ProblemsContext value={action.problems === outdated ? [] : action.problems}>{children}</ProblemsContext>
        </Stack>
      </Fieldset>
      {canEdit && (
        <Stack className="panel save-bar" mod={{ dirty: isDirty }} gap="xs" pos={isDirty ? undefined : 'static'}>
          <Problems form={form} problems={action.problems.map(reworded)} />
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
