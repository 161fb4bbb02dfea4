import { ActionIcon, Autocomplete, Group, Select, Text, Tooltip } from '@mantine/core';
import { CaseSensitive } from 'lucide-react';
import { useContext, type ReactNode } from 'react';
import type { Json, JsonObject } from '../../model/json/json.js';
import { listOf, textOf, withKey } from '../forms/json.js';
import { ListInput } from '../forms/ListInput.js';
import { useTyped } from '../forms/typed.js';
import { SuggestingInput } from './SuggestingInput.js';
import { fieldsWithin, pointerOf, TrafficContext } from './traffic.js';
import { readValue, typeName, writeValue } from './values.js';

type Takes = 'nothing' | 'any' | 'text' | 'list';

export const OPERATORS: Record<string, { label: string; takes: Takes; cased?: true }> = {
  equals: { label: 'equals', takes: 'any', cased: true },
  not_equals: { label: 'does not equal', takes: 'any', cased: true },
  is_set: { label: 'is set', takes: 'nothing' },
  is_not_set: { label: 'is not set', takes: 'nothing' },
  in: { label: 'is one of', takes: 'list', cased: true },
  not_in: { label: 'is not one of', takes: 'list', cased: true },
  contains: { label: 'contains', takes: 'any', cased: true },
  not_contains: { label: 'does not contain', takes: 'any', cased: true },
  contains_all: { label: 'contains all of', takes: 'list', cased: true },
  starts_with: { label: 'starts with', takes: 'text', cased: true },
  ends_with: { label: 'ends with', takes: 'text', cased: true },
  glob: { label: 'matches glob', takes: 'text', cased: true },
  path_glob: { label: 'matches path', takes: 'text', cased: true },
  matches: { label: 'matches regex', takes: 'text', cased: true },
  in_cidr: { label: 'is in network', takes: 'any' },
  greater_than: { label: 'is more than', takes: 'any' },
  greater_or_equal: { label: 'is at least', takes: 'any' },
  less_than: { label: 'is less than', takes: 'any' },
  less_or_equal: { label: 'is at most', takes: 'any' },
};
const CHOICES = Object.entries(OPERATORS).map(([value, { label }]) => ({ value, label }));
const EVENT_FIELDS = ['$type', '$source', '$ref'];

/** The rule under another operator, keeping as much of its value as that operator takes. */
function withOperator({ field = '', value, ignoreCase }: JsonObject, operator: string): JsonObject {
  const { takes = 'any', cased } = OPERATORS[operator] ?? {};
  const values = Array.isArray(value) ? value : value === undefined ? [] : [value];
  const [first] = values;
  const kept = { nothing: undefined, list: values, text: textOf(first) || undefined, any: first }[takes];
  return {
    field,
    operator,
    ...(kept !== undefined && { value: kept }),
    ...(cased && ignoreCase === true && { ignoreCase }),
  };
}

interface Props {
  rule: JsonObject;
  scope: string;
  onChange: (rule: JsonObject) => void;
}

export function LeafEditor({ rule, scope, onChange }: Props): ReactNode {
  const traffic = useContext(TrafficContext);
  const field = textOf(rule.field);
  const operator = textOf(rule.operator);
  const { takes = 'any', cased } = OPERATORS[operator] ?? {};
  const seen = field === '$type' ? traffic.eventTypes : (traffic.fields.get(scope + pointerOf(field)) ?? []);
  const ignoresCase = rule.ignoreCase === true;
  return (
    <Group gap={6} align="start">
      <SuggestingInput
        flex="1 1 8rem"
        aria-label="Field"
        placeholder="user.login"
        data={[...new Set([...EVENT_FIELDS, ...fieldsWithin(traffic, scope)])]}
        value={field}
        onChange={(next) => onChange({ ...rule, field: next })}
      />
      <Select
        size="xs"
        flex="0 1 8.25rem"
        aria-label="Operator"
        data={CHOICES}
        value={operator}
        onChange={(next) => onChange(withOperator(rule, next ?? operator))}
      />
      <Group gap={4} flex="3 1 10rem" miw={0} wrap="nowrap" align="start">
        {takes !== 'nothing' && (
          <ValueInput
            key={takes}
            takes={takes}
            seen={seen}
            value={rule.value}
            onChange={(value) => onChange(withKey(rule, 'value', value))}
          />
        )}
        {cased && (
          <Tooltip label={ignoresCase ? 'Ignores case' : 'Case matters'}>
            <ActionIcon
              aria-label="Ignore case"
              aria-pressed={ignoresCase}
              variant={ignoresCase ? 'light' : 'subtle'}
              color={ignoresCase ? 'blue' : 'gray'}
              onClick={() => onChange(withKey(rule, 'ignoreCase', ignoresCase ? undefined : true))}
            >
              <CaseSensitive size={16} />
            </ActionIcon>
          </Tooltip>
        )}
      </Group>
    </Group>
  );
}

interface ValueInputProps {
  takes: Takes;
  seen: Json[];
  value: Json | undefined;
  onChange: (value: Json | undefined) => void;
}

function ValueInput({ takes, seen, value, onChange }: ValueInputProps): ReactNode {
  const notation = takes === 'text' ? { write: textOf, read: String } : { write: writeValue, read: readValue };
  const { text, type } = useTyped(value, onChange, notation);
  const common = {
    size: 'xs',
    flex: 1,
    miw: 0,
    className: 'mono-input',
    'aria-label': 'Value',
    data: [...new Set(seen.map(notation.write))].filter(Boolean),
  };
  if (takes === 'list') return <ListInput {...common} notation={notation} value={listOf(value)} onChange={onChange} />;
  const typeHint = (
    <Text fz={11} c="dimmed" title='Types must match. For the text 5, write "5".'>
      {value !== undefined && typeName(value)}
    </Text>
  );
  return <Autocomplete {...common} value={text} onChange={type} rightSection={typeHint} rightSectionWidth={52} />;
}
