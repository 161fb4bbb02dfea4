import { ActionIcon, Button, Group, Modal, Text, Tooltip, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Plus, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useParameter } from './useParameter.js';

interface IconButtonProps {
  label: string;
  Icon: LucideIcon;
  onClick: () => void;
  disabled?: boolean;
}

export function IconButton({ label, Icon, onClick, disabled }: IconButtonProps): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} onClick={onClick} disabled={disabled} bg={disabled ? 'none' : undefined}>
        <Icon size={15} />
      </ActionIcon>
    </Tooltip>
  );
}

export const SmallButton = Button.withProps({ size: 'xs', variant: 'default' });

export function AddButton(props: { children: string; onClick: () => void; disabled?: boolean }): ReactNode {
  return <Button variant="subtle" size="compact-sm" leftSection={<Plus size={14} />} {...props} />;
}

export function NewButton({ to, children }: { to: string; children: string }): ReactNode {
  return (
    <Button component={Link} to={to} leftSection={<Plus size={16} />}>
      {children}
    </Button>
  );
}

interface Question {
  question: string;
  consequence: ReactNode;
  verb: string;
  /** The label of the button that declines. */
  cancel?: string;
  onConfirm: () => unknown;
}

export function ConfirmDialog({
  isOpen,
  onClose,
  question,
  consequence,
  verb,
  onConfirm,
  cancel = 'Cancel',
}: Question & { isOpen: boolean; onClose: () => void }): ReactNode {
  return (
    <Modal opened={isOpen} onClose={onClose} title={question} zIndex={250}>
      <Text size="sm" component="div">
        {consequence}
      </Text>
      <Group justify="end" gap="xs" mt="lg">
        <Button variant="default" onClick={onClose} data-autofocus>
          {cancel}
        </Button>
        {/* The dialog stays on the screen while it fades, where the second half of a double click finds it. */}
        <Button color="red.8" onClick={() => isOpen && void onConfirm()}>
          {verb}
        </Button>
      </Group>
    </Modal>
  );
}

/** A button for what cannot be undone. It asks first. */
export function ConfirmButton({
  question,
  consequence,
  verb,
  onConfirm,
  cancel,
  ...button
}: Question & ButtonProps): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" onClick={open} {...button}>
        {verb}
      </Button>
      <ConfirmDialog
        {...{ isOpen, question, consequence, verb, cancel }}
        onClose={close}
        onConfirm={() => (close(), onConfirm())}
      />
    </>
  );
}

interface PagerProps {
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
  first?: string;
  next?: string;
}

/** Steps through a list. The default labels suit one that is newest first. The place is the address's `after`. */
export function Pager({ pageInfo, first = 'Newest', next = 'Older' }: PagerProps): ReactNode {
  const [after, setAfter] = useParameter('after');
  if (after === null && !pageInfo.hasNextPage) return null;
  return (
    <Group justify="end" gap="xs" p="xs">
      <SmallButton disabled={after === null} onClick={() => setAfter(null)}>
        {first}
      </SmallButton>
      <SmallButton disabled={!pageInfo.hasNextPage} onClick={() => setAfter(pageInfo.endCursor ?? null)}>
        {next}
      </SmallButton>
    </Group>
  );
}
