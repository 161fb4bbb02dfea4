import { Text } from '@mantine/core';

export const Quiet = Text.withProps({ size: 'sm', c: 'dimmed' });
export const SmallPrint = Text.withProps({ size: 'xs', c: 'dimmed' });
