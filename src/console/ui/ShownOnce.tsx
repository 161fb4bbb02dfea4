import { Button, Modal, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { CopyField } from './values.js';

/** A new credential, which the server will not show again. A stray click does not close it. */
export function ShownOnce({
  title,
  label,
  value,
  onClose,
}: {
  title: string;
  label: string;
  value: string | null | undefined;
  onClose: () => void;
}): ReactNode {
  if (!value) return null;
  return (
    <Modal opened onClose={onClose} title={title} size="lg" closeOnClickOutside={false}>
      <Stack>
        <CopyField label={label} value={value} about="Copy it now. It is not shown again." />
        <Button ml="auto" onClick={onClose}>
          Done
        </Button>
      </Stack>
    </Modal>
  );
}
