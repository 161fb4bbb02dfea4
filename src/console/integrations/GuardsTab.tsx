import { Switch } from '@mantine/core';
import type { ReactNode } from 'react';
import type { AllowanceFragment } from '../../generated/console/graphql.js';
import type { Json } from '../../model/json/json.js';
import { blankOf, Field } from '../forms/Field.js';
import { withKey } from '../forms/json.js';
import { useKinds, type Kind } from '../forms/kinds.js';
import { At } from '../forms/problems.js';
import { Panel } from '../ui/layout.js';
import { Quiet } from '../ui/text.js';
import type { PartProps } from './parts.js';
import { Meters } from './Spending.js';

function Guard({ kind, parts: { guards }, change, setAside }: PartProps & { kind: Kind }): ReactNode {
  const { name, title, about, form, example } = kind;
  const isOn = name in guards;
  const set = (settings: Json | undefined): void => change({ guards: withKey(guards, name, settings) });
  function toggle(): void {
    if (isOn) setAside.set(`guard ${name}`, guards[name]!);
    set(isOn ? undefined : (setAside.get(`guard ${name}`) ?? example ?? blankOf(form)));
  }
  return (
    <Panel
      title={title}
      about={about}
      actions={<Switch aria-label={`Use ${title.toLowerCase()}`} checked={isOn} onChange={toggle} />}
    >
      {isOn ? (
        <At path={['guards', name]}>
          <Field
            field={form}
            name={title}
            value={guards[name] ?? undefined}
            onChange={(next) => set(next ?? blankOf(form))}
          />
        </At>
      ) : (
        <Quiet>Off</Quiet>
      )}
    </Panel>
  );
}

export function GuardsTab({ allowances, ...editing }: PartProps & { allowances: AllowanceFragment[] }): ReactNode {
  return (
    <>
      {allowances.length > 0 && (
        <Panel title="Used so far">
          <Meters allowances={allowances} />
        </Panel>
      )}
      {useKinds().guards.map((kind) => (
        <Guard key={kind.name} kind={kind} {...editing} />
      ))}
    </>
  );
}
