import { Group, Radio, SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import { Prose, SmallPrint } from './text.js';

interface Props<Value> {
  label: string;
  choices: { value: Value; label: string; about?: string | null }[];
  value: Value;
  onChange: (value: Value) => void;
}

/** Cards, of which one is chosen. */
export function Choices<Value extends string>({ label, choices, value, onChange }: Props<Value>): ReactNode {
  return (
    <Radio.Group aria-label={label} value={value} onChange={(next) => onChange(next as Value)}>
      <SimpleGrid cols={{ base: 1, sm: choices.length === 3 ? 3 : 2 }} spacing="xs">
        {choices.map((choice) => (
          <Radio.Card key={choice.value} value={choice.value} p="sm" className="choice">
            <Group gap="xs" wrap="nowrap">
              <Radio.Indicator size="xs" />
              <Prose fw={600}>{choice.label}</Prose>
            </Group>
            <SmallPrint mt={4}>{choice.about}</SmallPrint>
          </Radio.Card>
        ))}
      </SimpleGrid>
    </Radio.Group>
  );
}
