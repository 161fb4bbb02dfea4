import { Text } from '@mantine/core';

/** For text from outside, which may hold a word that is longer than the line. */
export const Prose = Text.withProps({ size: 'sm', className: 'wrap' });
export const Quiet = Text.withProps({ size: 'sm', c: 'dimmed' });
export const SmallPrint = Text.withProps({ size: 'xs', c: 'dimmed' });
