import { Badge, Group, Menu, Stack } from '@mantine/core';
import { ArrowDown, ArrowUp, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Json } from '../../model/json/json.js';
import { IconButton, SmallButton } from '../ui/buttons.js';
import { Panel } from '../ui/layout.js';
import { Nothing } from '../ui/states.js';
import { SmallPrint } from '../ui/text.js';
import { toYaml } from '../ui/YamlField.js';
import { blankOf, Field } from './Field.js';
import type { FormField } from './formField.js';
import { objectOf, textOf } from './json.js';
import type { Kind } from './kinds.js';
import { At } from './problems.js';

/** A step's example is only a hint: saved by mistake, it would change every event. */
function withHint({ form, example = null }: Kind): FormField {
  const placeholder = form.control === 'yaml' ? toYaml(example) : [example].flat().map(textOf).join(', ');
  return { ...form, placeholder };
}

interface Props {
  title: string;
  about: string;
  kinds: readonly Kind[];
  steps: Json[];
  onChange: (steps: Json[]) => void;
}

export function StepList({ title, about, kinds, steps, onChange }: Props): ReactNode {
  const swap = (a: number, b: number): void => onChange(steps.with(a, steps[b]!).with(b, steps[a]!));
  const add = (
    <Menu position="bottom-end">
      <Menu.Target>
        <SmallButton leftSection={<Plus size={14} />}>Add step</SmallButton>
      </Menu.Target>
      <Menu.Dropdown>
        {kinds.map((kind) => (
          <Menu.Item key={kind.name} onClick={() => onChange([...steps, { [kind.name]: blankOf(kind.form) }])}>
            <code>{kind.name}</code>
            <SmallPrint>{kind.about}</SmallPrint>
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
  return (
    <Panel title={title} about={about} actions={add} flush>
      {steps.length === 0 && <Nothing>With no steps, the payload stays as it is.</Nothing>}
      <div className="divided">
        {steps.map((step, index) => {
          const [name, value] = Object.entries(objectOf(step))[0] ?? ['', null];
          const kind = kinds.find((each) => each.name === name);
          const field = kind ? withHint(kind) : { name, title: name, control: 'yaml' };
          return (
            <Stack key={`${index} ${name}`} p="md" gap="xs">
              <Group gap={4} wrap="nowrap">
                <Badge color="blue">
                  {index + 1}. {name}
                </Badge>
                <SmallPrint flex={1} ml={4} truncate>
                  {kind?.about}
                </SmallPrint>
                <IconButton
                  label="Move up"
                  Icon={ArrowUp}
                  disabled={index === 0}
                  onClick={() => swap(index, index - 1)}
                />
                <IconButton
                  label="Move down"
                  Icon={ArrowDown}
                  disabled={index === steps.length - 1}
                  onClick={() => swap(index, index + 1)}
                />
                <IconButton label="Remove step" Icon={Trash2} onClick={() => onChange(steps.toSpliced(index, 1))} />
              </Group>
              <At path={[index, name]}>
                <Field
                  field={field}
                  name={`Step ${index + 1}`}
                  value={value ?? undefined}
                  onChange={(next) => onChange(steps.with(index, { [name]: next ?? blankOf(field) }))}
                />
              </At>
            </Stack>
          );
        })}
      </div>
    </Panel>
  );
}
