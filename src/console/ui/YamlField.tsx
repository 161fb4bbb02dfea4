import { Textarea, type TextareaProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { parse, stringify } from 'yaml';
import { messageOf } from '../../model/errors.js';
import { narrow, withTrueIntegers } from '../../model/json/integers.js';
import { parseJson, stringifyJson, type Json } from '../../model/json/json.js';
import { useTyped } from '../forms/typed.js';

export function toYaml(value: Json): string {
  return value === null ? '' : stringify(value, withTrueIntegers, { aliasDuplicateObjects: false, lineWidth: 0 });
}

const asInPayload = (_key: unknown, value: unknown): unknown => (typeof value === 'bigint' ? narrow(value) : value);

function fromYaml(text: string): Json {
  try {
    return parseJson(stringifyJson(parse(text, asInPayload, { intAsBigInt: true, logLevel: 'error' }) ?? null));
  } catch (error) {
    // Its first line gives the place. The others quote the text.
    throw new Error(messageOf(error).replace(/:?\n[^]*/, ''), { cause: error });
  }
}

export const CodeArea = Textarea.withProps({
  autosize: true,
  minRows: 3,
  maxRows: 24,
  spellCheck: false,
  autoCapitalize: 'off',
  className: 'mono-input',
});

interface Props extends Omit<TextareaProps, 'value' | 'onChange'> {
  value: Json;
  onChange: (value: Json) => void;
}

export function YamlField({ value, onChange, error, ...area }: Props): ReactNode {
  const { text, problem, type } = useTyped(value, (next) => onChange(next ?? null), { write: toYaml, read: fromYaml });
  return <CodeArea {...area} value={text} error={problem ?? error} onChange={(event) => type(event.target.value)} />;
}
