import { Autocomplete } from '@mantine/core';

/** For a field, pattern or event type, with suggestions from real traffic. */
export const SuggestingInput = Autocomplete.withProps({ size: 'xs', className: 'mono-input', limit: 50 });
