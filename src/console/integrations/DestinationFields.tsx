import { SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Json } from '../../model/json/json.js';
import { Fields } from '../forms/Field.js';
import { objectOf, textOf } from '../forms/json.js';
import { useKinds, type Kind, type Kinds } from '../forms/kinds.js';
import { At } from '../forms/problems.js';
import { Quiet } from '../ui/text.js';
import type { SetAside } from './parts.js';

export function destinationKind({ destinations, defaultDestination }: Kinds, destination: Json | undefined): Kind {
  const { type = defaultDestination } = objectOf(destination);
  return destinations.find(({ name }) => name === type)!;
}

/** Its kind, and the first of its settings, which says where it sends. */
export function describeDestination(kinds: Kinds, destination: Json | undefined): string {
  const { title, form } = destinationKind(kinds, destination);
  const where = form.fields?.map(({ name }) => textOf(objectOf(destination)[name])).find(Boolean);
  return where ? `${title}: ${URL.parse(where)?.host || where}` : title;
}

/** A destination that could be given a signing secret, and was not, signs with the integration's own key. */
export function signsWithOwnKey(kinds: Kinds, destination: Json | undefined): boolean {
  const canSign = destinationKind(kinds, destination).form.fields?.some(({ name }) => name === 'signingSecret');
  return Boolean(canSign) && !objectOf(destination).signingSecret;
}

interface Props {
  value: Json;
  onChange: (value: Json) => void;
  setAside: SetAside;
}

export function DestinationFields({ value, onChange, setAside }: Props): ReactNode {
  const kinds = useKinds();
  const { name, about, form } = destinationKind(kinds, value);
  function choose(type: string): void {
    setAside.set(`destination ${name}`, value ?? { type: name });
    onChange(setAside.get(`destination ${type}`) ?? { type });
  }
  return (
    <At path={['destination']}>
      <SegmentedControl
        aria-label="Kind of destination"
        maw={105 * kinds.destinations.length}
        value={name}
        onChange={choose}
        data={kinds.destinations.map((kind) => ({ value: kind.name, label: kind.title }))}
      />
      <Quiet>{about}</Quiet>
      <Fields key={name} fields={form.fields} value={{ type: name, ...objectOf(value) }} onChange={onChange} />
    </At>
  );
}
