import { Group, Select, Stack } from '@mantine/core';
import { X } from 'lucide-react';
import { useContext, type ReactNode } from 'react';
import { isObject, type Json, type JsonObject } from '../../model/json/json.js';
import { under, type Problem } from '../api/useAction.js';
import { listOf, textOf } from '../forms/json.js';
import { At, ErrorHere } from '../forms/problems.js';
import { unreadOf } from '../forms/typed.js';
import { AddButton, IconButton } from '../ui/buttons.js';
import { Warnings } from '../ui/states.js';
import { SmallPrint } from '../ui/text.js';
import { YamlField } from '../ui/YamlField.js';
import { LeafEditor } from './LeafEditor.js';
import { SuggestingInput } from './SuggestingInput.js';
import { fieldsWithin, pointerOf, TrafficContext } from './traffic.js';

const LOGIC = [
  { value: 'all', label: 'All of' },
  { value: 'any', label: 'Any of' },
  { value: 'none', label: 'None of' },
];
const SUBJECTS = [
  { value: 'event', label: 'these rules' },
  { value: 'some', label: 'these, for some item in' },
  { value: 'every', label: 'these, for every item in' },
];
const NEW_RULE = { field: '', operator: 'equals' };

export function isGroup(rule: Json): rule is JsonObject {
  return isObject(rule) && Array.isArray(rule.rules);
}

interface Props {
  group: JsonObject;
  /** The pointer that fields are relative to: empty, or an array's elements inside `some` and `every`. */
  scope: string;
  warnings: readonly Problem[];
  onChange: (group: JsonObject) => void;
  /** Left out for the outermost group. */
  onRemove?: () => void;
  /** What it means to have no rules, where that is not to match everything. */
  withoutRules?: string;
}

export function GroupEditor({ group, scope, warnings, onChange, onRemove, withoutRules }: Props): ReactNode {
  const traffic = useContext(TrafficContext);
  const rules = listOf(group.rules);
  const logic = textOf(group.logic);
  const quantifier = ['some', 'every'].find((key) => key in group);
  const array = quantifier ? textOf(group[quantifier]) : '';
  const inner = quantifier ? `${scope}${pointerOf(array)}/*` : scope;
  const setRules = (next: Json[]): void => onChange({ ...group, rules: next });

  function editorFor(rule: Json, index: number): ReactNode {
    const own = under(warnings, 'rules', index);
    const change = (next: Json): void => setRules(rules.with(index, next));
    const remove = (): void => setRules(rules.toSpliced(index, 1));
    if (isGroup(rule))
      return <GroupEditor group={rule} scope={inner} warnings={own} onChange={change} onRemove={remove} />;
    return (
      <Group gap={2} wrap="nowrap" align="start">
        <Stack gap={4} flex={1} miw={0}>
          {isObject(rule) && 'field' in rule ? (
            <LeafEditor rule={rule} scope={inner} onChange={change} />
          ) : (
            <YamlField aria-label="Pattern as YAML" minRows={1} value={rule} onChange={change} />
          )}
          {!unreadOf(rule) && <ErrorHere />}
          <Warnings warnings={own} />
        </Stack>
        <IconButton label="Remove condition" Icon={X} onClick={remove} />
      </Group>
    );
  }

  return (
    <Stack className="rule-group" gap={8} role="group" aria-label="Group">
      <Group gap={6}>
        <Select
          size="xs"
          w={96}
          aria-label="Logic"
          data={LOGIC}
          value={logic}
          onChange={(next) => onChange({ ...group, logic: next })}
        />
        <Select
          size="xs"
          w={quantifier ? 190 : 116}
          comboboxProps={{ width: 210, position: 'bottom-start' }}
          aria-label="Applies to"
          data={SUBJECTS}
          value={quantifier ?? 'event'}
          onChange={(next) => onChange({ ...(next && next !== 'event' && { [next]: array }), logic, rules })}
        />
        {quantifier && (
          <SuggestingInput
            flex="1 1 8rem"
            aria-label="Array field"
            placeholder="properties.items"
            value={array}
            data={fieldsWithin(traffic, scope).filter((field) => traffic.fields.has(`${scope}${pointerOf(field)}/*`))}
            onChange={(next) => onChange({ ...group, [quantifier]: next })}
          />
        )}
        <Group gap={0} ml="auto" wrap="nowrap">
          <AddButton onClick={() => setRules([...rules, NEW_RULE])} aria-label="Add condition">
            Condition
          </AddButton>
          <AddButton
            onClick={() => setRules([...rules, { logic: logic === 'all' ? 'any' : 'all', rules: [NEW_RULE] }])}
            aria-label="Add group"
          >
            Group
          </AddButton>
          {onRemove && <IconButton label="Remove group" Icon={X} onClick={onRemove} />}
        </Group>
      </Group>
      <Warnings warnings={warnings.filter(({ path }) => path?.[0] !== 'rules')} />
      <ErrorHere isOwn={(path) => path[0] !== 'rules' || path.length === 1} />
      {rules.length === 0 && (
        <SmallPrint>
          {logic === 'any'
            ? 'This group needs a rule.'
            : (withoutRules ?? 'With no rules, this group matches every event.')}
        </SmallPrint>
      )}
      {rules.map((rule, index) => (
        <At key={index} path={['rules', index]}>
          {editorFor(rule, index)}
        </At>
      ))}
    </Stack>
  );
}
