import { Group, SegmentedControl, Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { Json, JsonObject } from '../../model/json/json.js';
import type { Problem } from '../api/useAction.js';
import { isSame } from '../forms/json.js';
import { useError } from '../forms/problems.js';
import { unreadIn, unreadOf } from '../forms/typed.js';
import { Warnings } from '../ui/states.js';
import { Prose } from '../ui/text.js';
import { YamlField } from '../ui/YamlField.js';
import { GroupEditor, isGroup } from './GroupEditor.js';

interface Props {
  label: string;
  /** Null for no condition. */
  value: Json;
  onChange: (value: Json) => void;
  /** With paths relative to the condition. */
  warnings?: readonly Problem[];
  /** What it means to have no condition, where that may not be to match everything. */
  withoutRules?: string;
}

function isEmpty({ logic, rules, ...others }: JsonObject): boolean {
  return logic === 'all' && isSame(rules, []) && isSame(others, {});
}

/** One condition, as nested groups or as YAML. */
export function ConditionEditor({ label, value, onChange, warnings = [], withoutRules }: Props): ReactNode {
  const [chosen, setView] = useState('Builder');
  const error = useError();
  // The builder cannot show text that is not yet YAML.
  const isUnread = unreadOf(value) !== undefined;
  const view = isUnread ? 'YAML' : chosen;
  // The builder starts from a group, so a lone rule is shown as the only one in its group.
  const group = isGroup(value) ? value : { logic: 'all', rules: value === null ? [] : [value] };
  const inGroup = isGroup(value)
    ? warnings
    : warnings.map((found) => ({ ...found, path: ['rules', '0', ...(found.path ?? [])] }));
  return (
    <Stack gap="xs" role="group" aria-label={label}>
      <Group justify="space-between">
        <Prose fw={500}>{label}</Prose>
        <SegmentedControl
          disabled={unreadIn(value).length > 0}
          size="xs"
          data={['Builder', 'YAML']}
          value={view}
          onChange={setView}
          aria-label="View"
        />
      </Group>
      {view === 'YAML' ? (
        <>
          <YamlField
            aria-label={`${label} as YAML`}
            placeholder="{ field: user.login, operator: is_set }"
            value={value}
            error={error}
            onChange={(next) => (setView('YAML'), onChange(next))}
          />
          <Warnings warnings={warnings} />
        </>
      ) : (
        <GroupEditor
          group={group}
          scope=""
          withoutRules={value === null ? withoutRules : undefined}
          warnings={inGroup}
          onChange={(next) => onChange(isEmpty(next) ? null : next)}
        />
      )}
    </Stack>
  );
}
