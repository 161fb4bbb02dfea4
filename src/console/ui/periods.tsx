import { Select, type SelectProps } from '@mantine/core';
import type { ReactNode } from 'react';

/** Each value is a number of days. */
export const PERIODS = [
  { value: '1', label: 'Last 24 hours' },
  { value: '7', label: 'Last 7 days' },
  { value: '30', label: 'Last 30 days' },
  { value: '365', label: 'Last year' },
];

export function startOf(days: string): string {
  return new Date(Date.now() - Number(days) * 86_400_000).toISOString();
}

interface Props extends Omit<SelectProps, 'value' | 'onChange'> {
  value: string;
  onChange: (days: string) => void;
}

export function PeriodSelect({ onChange, ...select }: Props): ReactNode {
  return <Select aria-label="Period" data={PERIODS} onChange={(days) => onChange(days ?? select.value)} {...select} />;
}
