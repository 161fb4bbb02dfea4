// The input for each control that edits one value, or a list of such values.
import { Checkbox, MultiSelect, Select, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Json } from '../../model/json/json.js';
import { useSecretNames, useSourceNames } from '../api/names.js';
import { readValue } from '../rules/values.js';
import { CodeArea, YamlField } from '../ui/YamlField.js';
import type { FormField } from './formField.js';
import { listOf, textOf } from './json.js';
import { ListInput } from './ListInput.js';
import { useError } from './problems.js';
import { useTyped, type Notation } from './typed.js';

export interface FieldProps {
  field: FormField;
  value: Json | undefined;
  /** Undefined when the field is left empty. */
  onChange: (value: Json | undefined) => void;
  /** Names an input whose surroundings already say what it is, in place of its label. */
  name?: string;
}

function useCommon({ field: { title, description, placeholder, defaultValue, required }, name }: FieldProps) {
  const inputWrapperOrder: ('label' | 'input' | 'description' | 'error')[] = ['label', 'input', 'error', 'description'];
  return {
    ...(name ? { 'aria-label': name } : { label: title, description, withAsterisk: required }),
    placeholder: placeholder ?? [defaultValue].flat().map(textOf).join(', '),
    error: useError(),
    inputWrapperOrder,
  };
}

export function itemsIn(value: Json | undefined): Json[] {
  return value == null ? [] : Array.isArray(value) ? value : [value];
}

/** One that stood without a list goes on doing so. */
export function setItems({ field, value, onChange }: FieldProps, items: Json[]): void {
  const standsAlone = field.repeats === 'one-or-list' && items.length === 1 && !Array.isArray(value);
  onChange(items.length === 0 || standsAlone ? items[0] : items);
}

function Choice(props: FieldProps & { options?: Json[] }): ReactNode {
  const { field, value, onChange, options = listOf(field.options) } = props;
  const chosen = itemsIn(value);
  const known = new Map([...options, ...chosen].map((option) => [textOf(option), option]));
  const common = { ...useCommon(props), data: [...known.keys()], nothingFoundMessage: 'There are none yet' };
  const chooseAll = (next: string[]): void =>
    setItems(
      props,
      next.map((text) => known.get(text)!),
    );
  if (field.repeats) return <MultiSelect {...common} searchable value={chosen.map(textOf)} onChange={chooseAll} />;
  return (
    <Select
      {...common}
      value={textOf(value) || null}
      clearable={!field.required}
      onChange={(next) => onChange(known.get(next ?? ''))}
    />
  );
}

function SecretChoice(props: FieldProps): ReactNode {
  return <Choice {...props} options={useSecretNames() ?? []} />;
}

function SourceChoice(props: FieldProps): ReactNode {
  return <Choice {...props} options={useSourceNames()} />;
}

function YesOrNo(props: FieldProps): ReactNode {
  const { field, value = field.defaultValue, onChange } = props;
  return (
    <Checkbox
      label={field.title}
      description={field.description}
      error={useError()}
      checked={value === true}
      onChange={(event) => onChange(event.target.checked)}
    />
  );
}

function numbers(pattern: RegExp, expected: string): Notation {
  return {
    write: textOf,
    read(text) {
      if (!pattern.test(text.trim())) throw new Error(`Expected ${expected}.`);
      return Number(text);
    },
  };
}

const TEXT: Notation = { write: textOf, read: (text) => text };
const NUMBERS: Record<string, Notation> = {
  integer: numbers(/^-?\d{1,15}$/, 'a whole number'),
  number: numbers(/^-?(\d{1,15}(\.\d*)?|\.\d+)$/, 'a number, such as 2.5'),
};

function Typed(props: FieldProps): ReactNode {
  const { field, value, onChange } = props;
  const common = useCommon(props);
  const { text, problem, type } = useTyped(value, onChange, NUMBERS[field.control ?? ''] ?? TEXT);
  const Input = field.control === 'template' ? CodeArea : TextInput;
  const change = (event: { target: { value: string } }): void => type(event.target.value);
  return <Input {...common} value={text} error={problem ?? common.error} onChange={change} />;
}

function List(props: FieldProps): ReactNode {
  const isNumeric = Object.hasOwn(NUMBERS, props.field.control ?? '');
  const read = (text: string): Json => (isNumeric || text.startsWith('"') ? readValue(text) : text);
  return (
    <ListInput
      {...useCommon(props)}
      notation={{ write: textOf, read }}
      value={itemsIn(props.value)}
      onChange={(items) => setItems(props, items)}
    />
  );
}

function Yaml(props: FieldProps): ReactNode {
  const { value = null, onChange } = props;
  return <YamlField {...useCommon(props)} minRows={2} value={value} onChange={(next) => onChange(next ?? undefined)} />;
}

const INPUTS: Record<string, (props: FieldProps) => ReactNode> = {
  choice: Choice,
  secret: SecretChoice,
  source: SourceChoice,
  boolean: YesOrNo,
  yaml: Yaml,
};

export function ValueField(props: FieldProps): ReactNode {
  const Input = INPUTS[props.field.control ?? ''] ?? (props.field.repeats ? List : Typed);
  return <Input {...props} />;
}
