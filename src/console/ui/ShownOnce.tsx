import { Button, Modal, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { CopyField } from './values.js';

interface Props {
  title: string;
  label: string;
  value: string | null | undefined;
  onClose: () => void;
}

/** A new credential, which the server will not show again. A stray click does not close it. */
export function ShownOnce({ title, label, value, onClose }: Props): ReactNode {
  if (!value) return null;
  return (
    <Modal opened onClose={onClose} title={title} size="lg" closeOnClickOutside={false}>
      <Stack>
        <CopyField label={label} value={value} once />
        <Button ml="auto" onClick={onClose}>
          Done
        </Button>
      </Stack>
    </Modal>
  );
}
