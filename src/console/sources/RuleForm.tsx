import { Button, Group, Select, Stack } from '@mantine/core';
import { useContext, type KeyboardEvent, type ReactNode } from 'react';
import type { FilterRuleType, RuleFragment as Rule } from '../../generated/console/graphql.js';
import { under, type Problem } from '../api/useAction.js';
import { textOf } from '../forms/json.js';
import { At, ErrorHere } from '../forms/problems.js';
import { unreadIn } from '../forms/typed.js';
import { ConditionEditor } from '../rules/ConditionEditor.js';
import { SuggestingInput } from '../rules/SuggestingInput.js';
import { TrafficContext, type Traffic } from '../rules/traffic.js';
import { SmallButton } from '../ui/buttons.js';
import { Warnings } from '../ui/states.js';
import { RULE_TYPES } from './filterRules.js';

const TYPES = Object.entries(RULE_TYPES).map(([value, { label }]) => ({ value, label }));

function patternsSeen({ type, pointer }: Rule, { eventTypes, fields }: Traffic): string[] {
  if (type === 'EVENT_TYPE') return eventTypes;
  const pointers = {
    BRANCH: ['/pull_request/base/ref'],
    LABEL: ['/issue/labels/*/name', '/pull_request/labels/*/name'],
  };
  const looked = type === 'BRANCH' || type === 'LABEL' ? pointers[type] : [pointer ?? ''];
  return [...new Set(looked.flatMap((each) => fields.get(each) ?? []).map(textOf))].filter(Boolean);
}

interface Props {
  rule: Rule;
  verb: string;
  warnings: readonly Problem[];
  onChange: (rule: Rule) => void;
  onDone: () => void;
  onCancel: () => void;
}

export function isComplete({ type, pointer, pattern, condition }: Rule): boolean {
  return type === 'CONDITION'
    ? condition != null && unreadIn(condition).length === 0
    : Boolean(pattern) && (type !== 'PAYLOAD' || Boolean(pointer));
}

export function RuleForm({ rule, verb, warnings, onChange, onDone, onCancel }: Props): ReactNode {
  const traffic = useContext(TrafficContext);
  const { type } = rule;
  const pointers = [...traffic.fields]
    .filter(([field, values]) => field.startsWith('/') && values.length > 0)
    .map(([field]) => field);

  /** Enter ends the form, unless it has just picked a suggestion. */
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.defaultPrevented || !(event.target instanceof HTMLInputElement)) return;
    if (isComplete(rule)) onDone();
  }

  return (
    <Stack gap="xs" role="group" aria-label="Rule" onKeyDown={onKeyDown}>
      <Group gap={6}>
        <Select
          size="xs"
          w={116}
          aria-label="Type"
          autoFocus
          data={TYPES}
          value={type}
          onChange={(next) => onChange({ ...rule, type: next as FilterRuleType })}
        />
        {type === 'PAYLOAD' && (
          <SuggestingInput
            flex="1 1 10rem"
            aria-label="Pointer"
            placeholder="/user/login"
            data={pointers}
            value={rule.pointer ?? ''}
            onChange={(pointer) => onChange({ ...rule, pointer })}
          />
        )}
        {type !== 'CONDITION' && (
          <SuggestingInput
            flex="1 1 10rem"
            aria-label="Pattern"
            placeholder={RULE_TYPES[type].example}
            data={patternsSeen(rule, traffic)}
            value={rule.pattern ?? ''}
            onChange={(pattern) => onChange({ ...rule, pattern })}
          />
        )}
        <Group gap={6} ml="auto">
          <SmallButton onClick={onCancel}>Cancel</SmallButton>
          <Button size="xs" disabled={!isComplete(rule)} onClick={onDone}>
            {verb}
          </Button>
        </Group>
      </Group>
      {type === 'CONDITION' ? (
        <At path={['condition']}>
          <ConditionEditor
            label="Condition"
            value={rule.condition ?? null}
            warnings={under(warnings, 'condition')}
            onChange={(condition) => onChange({ ...rule, condition })}
          />
        </At>
      ) : (
        <Warnings warnings={warnings} />
      )}
      {!isComplete(rule) && <ErrorHere />}
    </Stack>
  );
}
