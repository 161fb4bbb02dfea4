// Draws any value from the description of its form.
import { Box, Divider, Fieldset, Group, SimpleGrid, Stack } from '@mantine/core';
import { X } from 'lucide-react';
import { Fragment, useContext, type ReactNode } from 'react';
import { isObject, type Json, type JsonObject } from '../../model/json/json.js';
import { ConditionEditor } from '../rules/ConditionEditor.js';
import { AddButton, IconButton } from '../ui/buttons.js';
import { SmallPrint } from '../ui/text.js';
import type { FormField } from './formField.js';
import { itemsIn, setItems, ValueField, type FieldProps } from './inputs.js';
import { objectOf, withKey } from './json.js';
import { At, ErrorHere, inFormWords, ProblemsContext } from './problems.js';

export const NO_RULES = { logic: 'all', rules: [] };

/** What stands for a value that is switched on, but not yet filled in. */
export function blankOf({ control }: FormField): Json {
  return control === 'group' ? {} : control === 'condition' ? NO_RULES : null;
}

export function Field(props: FieldProps): ReactNode {
  const { field, value, onChange } = props;
  if (field.control === 'condition')
    return (
      <Stack gap={4}>
        <ConditionEditor
          withoutRules={field.required ? undefined : 'With no rules, this is left out.'}
          label={field.title}
          value={value ?? null}
          onChange={(next) => onChange(next ?? undefined)}
        />
        {!props.name && <SmallPrint>{field.description}</SmallPrint>}
      </Stack>
    );
  if (field.control === 'shorthand') return <Shorthand {...props} />;
  if (field.control !== 'group') return <ValueField {...props} />;
  if (field.repeats) return <Groups {...props} />;
  // Nothing is required of a group that is left out.
  const fields = value === undefined ? field.fields?.map((each) => ({ ...each, required: false })) : field.fields;
  return (
    <Fields
      fields={fields}
      value={objectOf(value)}
      onChange={(next) => onChange(Object.keys(next).length > 0 || field.required ? next : undefined)}
    />
  );
}

function Shorthand({ field: { fields }, value, onChange }: FieldProps): ReactNode {
  const first = fields?.[0]?.name ?? '';
  const isLong = value !== undefined && isObject(value);
  return (
    <>
      <Fields
        fields={fields}
        value={isLong ? value : withKey({}, first, value)}
        onChange={(next) => onChange(Object.keys(next).every((key) => key === first) ? next[first] : next)}
      />
      <ErrorHere isOwn={(path) => !isLong || path.length === 0} />
    </>
  );
}

function Groups(props: FieldProps): ReactNode {
  const items = itemsIn(props.value);
  return (
    <Stack gap="sm">
      {items.map((item, index) => (
        <Fragment key={index}>
          {index > 0 && <Divider />}
          <Group role="group" aria-label={`${props.field.title} ${index + 1}`} wrap="nowrap" align="start">
            <Box flex={1} miw={0}>
              <At path={Array.isArray(props.value) ? [index] : []}>
                <Fields
                  fields={props.field.fields}
                  value={objectOf(item)}
                  onChange={(next) => setItems(props, items.with(index, next))}
                />
              </At>
            </Box>
            <IconButton label="Remove" Icon={X} onClick={() => setItems(props, items.toSpliced(index, 1))} />
          </Group>
        </Fragment>
      ))}
      <div>
        <AddButton onClick={() => setItems(props, [...items, {}])}>Add another</AddButton>
      </div>
    </Stack>
  );
}

const WIDE = ['group', 'shorthand', 'condition', 'template', 'yaml'];

interface FieldsProps {
  fields: FormField['fields'];
  value: JsonObject;
  onChange: (value: JsonObject) => void;
}

/** The keys of a mapping. Those that `fields` does not name are kept. */
export function Fields({ fields, value, onChange }: FieldsProps): ReactNode {
  const problems = useContext(ProblemsContext).map((problem) =>
    problem.path?.length === 1 ? { ...problem, message: inFormWords(problem, fields ?? [])[1] } : problem,
  );
  if (!fields?.length) return null;
  return (
    <ProblemsContext value={problems}>
      <SimpleGrid cols={{ base: 1, sm: 2 }} verticalSpacing="sm">
        {fields.map((field) => {
          const set = (next: Json | undefined): void => onChange(withKey(value, field.name, next));
          const drawn = <Field field={field} value={value[field.name]} onChange={set} />;
          return (
            <Box
              key={field.name}
              miw={0}
              style={{ gridColumn: WIDE.includes(field.control ?? '') ? '1 / -1' : 'auto' }}
            >
              <At path={[field.name]}>
                {field.control === 'group' ? (
                  <Fieldset legend={field.title}>
                    <SmallPrint mb="xs">{field.description}</SmallPrint>
                    {drawn}
                    <ErrorHere isOwn={(path) => path.length === 0} />
                  </Fieldset>
                ) : (
                  drawn
                )}
              </At>
            </Box>
          );
        })}
      </SimpleGrid>
    </ProblemsContext>
  );
}
