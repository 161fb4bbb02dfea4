import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import {
  DiscardDeliveriesDocument,
  ReleaseDeliveriesDocument,
  RetryDeliveriesDocument,
  type DeliveryRowFragment as Delivery,
  type DeliverySelectionInput,
} from '../../generated/console/graphql.js';
import { useAction } from '../api/useAction.js';
import { useKinds } from '../forms/kinds.js';
import { useCanOperate } from '../shell/viewer.js';
import { ConfirmButton } from '../ui/buttons.js';
import { plural } from '../ui/format.js';
import { runningOf } from './Runs.js';

/** Whether it waits after a failed attempt: for its next, or once that is due, for a destination that is down. */
export function canRetryNow(delivery: Delivery): boolean {
  const { attemptCount, nextAttemptAt, integration } = delivery;
  if (!nextAttemptAt || attemptCount === 0 || !integration.enabled || runningOf(delivery)) return false;
  return Date.parse(nextAttemptAt) > Date.now() || !integration.isPulled;
}

interface Props {
  status: Delivery['status'];
  selection: DeliverySelectionInput;
  offersRetryNow: boolean;
  isRunning?: boolean;
  /** Names a selection of all, such as "3 held deliveries". */
  all?: string;
}

/** The buttons that apply to deliveries with this status: to one, or to all of an integration's. */
export function Actions({ status, selection: input, offersRetryNow, isRunning, all }: Props): ReactNode {
  const { run, isBusy } = useAction({ notify: true });
  const isApproval = useKinds().approvingGuards.includes(input.heldBy ?? '');
  if (!useCanOperate() || status === 'DELIVERED' || status === 'DISCARDED') return null;
  const suffix = all ? ' all' : '';
  const button = { variant: 'default', size: 'xs', disabled: isBusy };
  const act = (mutation: typeof RetryDeliveriesDocument, did: string) => (): void =>
    void run(mutation, { input }, (result) => `${did} ${plural(result.count, 'delivery')}.`);
  if (isRunning)
    return (
      <ConfirmButton
        {...button}
        verb="Cancel run"
        cancel="Let it run"
        question="Cancel this run?"
        consequence="The delivery is discarded, and a consumer that listens for it is told to stop. The run still counts."
        onConfirm={act(DiscardDeliveriesDocument, 'Cancelled')}
      />
    );
  const [release, released] = isApproval ? ['Approve', 'Approved'] : ['Release', 'Released'];
  return (
    <>
      {status === 'HELD' && (
        <Button {...button} onClick={act(ReleaseDeliveriesDocument, released)}>
          {release + suffix}
        </Button>
      )}
      {(status === 'FAILED' || (status === 'PENDING' && offersRetryNow)) && (
        <Button {...button} onClick={act(RetryDeliveriesDocument, 'Retrying')}>
          Retry{suffix}
          {status === 'PENDING' && ' now'}
        </Button>
      )}
      <ConfirmButton
        {...button}
        verb={`Discard${suffix}`}
        question={`Discard ${all ?? 'this delivery'}?`}
        consequence={`What is discarded is never sent${all && status === 'PENDING' ? ', and what is running is cancelled' : ''}. The event stays in the log.`}
        onConfirm={act(DiscardDeliveriesDocument, 'Discarded')}
      />
    </>
  );
}

export function DeliveryActions({ delivery }: { delivery: Delivery }): ReactNode {
  const { id, status, heldBy } = delivery;
  // The guard is named, so that a second click on Approve cannot overrule the limit that holds it by then.
  return (
    <Actions
      status={status}
      selection={{ ids: [id], heldBy }}
      offersRetryNow={canRetryNow(delivery)}
      isRunning={runningOf(delivery) !== undefined}
    />
  );
}
