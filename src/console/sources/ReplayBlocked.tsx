import { Button, Group, Modal, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { ReplayDocument, type ReplayMutation } from '../../generated/console/graphql.js';
import { useAction } from '../api/useAction.js';
import { SmallButton } from '../ui/buttons.js';
import { count, plural } from '../ui/format.js';
import { PeriodSelect, startOf } from '../ui/periods.js';
import { Problems } from '../ui/states.js';

function describe({ events, newlyAllowed, deliveries }: ReplayMutation['result']): string {
  return `${count(newlyAllowed)} of ${plural(events, 'blocked event')} now allowed, with ${plural(deliveries, 'delivery')}.`;
}

/** Decides a period's blocked events again. Deliveries may cost money, so they are counted first. */
export function ReplayBlocked({ sourceId }: { sourceId: string }): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const [days, setDays] = useState('1');
  const [counted, setCounted] = useState<{ since: string; result: ReplayMutation['result'] } | null>(null);
  const { run, isBusy, problems } = useAction();
  const leave = (): void => (setCounted(null), close());
  async function go(): Promise<void> {
    const since = counted?.since ?? startOf(days);
    const result = await run(
      ReplayDocument,
      { input: { sourceId, since, onlyBlocked: true, preview: !counted } },
      counted ? describe : undefined,
    );
    if (result && counted) leave();
    else if (result) setCounted({ since, result });
  }
  return (
    <>
      <SmallButton onClick={open}>Replay blocked events</SmallButton>
      <Modal opened={isOpen} onClose={leave} title="Replay blocked events">
        <Stack>
          <PeriodSelect
            label="Period"
            description="They are decided again under the saved rules."

            value={days}
            disabled={isBusy}
            onChange={(next) => (setDays(next), setCounted(null))}
          />
          {counted && (
            <Text size="sm" role="status">
              This would give: {describe(counted.result)}
            </Text>
          )}
          <Problems problems={problems} />
          <Group justify="end">
            <Button loading={isBusy} onClick={() => void go()}>
              {counted ? 'Replay' : 'Count first'}
            </Button>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
