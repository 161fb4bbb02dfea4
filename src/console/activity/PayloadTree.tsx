// A payload, always as text. Nothing in it becomes markup, and only an http(s) address becomes a link.
import { Anchor, Box, UnstyledButton } from '@mantine/core';
import { Ban, ChevronDown, ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { stringifyJson, type Json } from '../../model/json/json.js';
import { formatPointer } from '../../model/json/pointer.js';
import { IconButton } from '../ui/buttons.js';
import { plural } from '../ui/format.js';
import { TextOrLink } from '../ui/values.js';

const CHILDREN_AT_ONCE = 100;
const TEXT_AT_ONCE = 2000;

export type Scalar = string | number | bigint | boolean;

interface Props {
  value: Json;
  /** The way here, with `*` for each position in an array. */
  keys?: string[];
  onBlock?: (pointer: string, value: Scalar) => void;
}

function Value({ value }: { value: Scalar | null }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  if (typeof value !== 'string' || value === '') return stringifyJson(value);
  if (value.length > TEXT_AT_ONCE && !isWhole) {
    return (
      <>
        {value.slice(0, TEXT_AT_ONCE)}…{' '}
        <Anchor component="button" inherit onClick={() => setWhole(true)}>
          Show all
        </Anchor>
      </>
    );
  }
  return <TextOrLink text={value} />;
}

function Entry({ name, value, keys = [], onBlock }: Props & { name: string }): ReactNode {
  const isBranch = typeof value === 'object' && value !== null;
  const size = isBranch ? Object.keys(value).length : 0;
  const [isOpen, setOpen] = useState(keys.length <= 2 && size <= 12);
  if (!isBranch) {
    const pointer = formatPointer(keys);
    return (
      <div className="json-row">
        <Box component="span" className="json-key" ml={20}>
          {name}
        </Box>
        <span className="json-value" data-type={typeof value}>
          <Value value={value} />
        </span>
        {onBlock && value !== null && (
          <span className="json-action">
            <IconButton
              label={`Block events like this: ${pointer}`}
              Icon={Ban}
              onClick={() => onBlock(pointer, value)}
            />
          </span>
        )}
      </div>
    );
  }
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <>
      <UnstyledButton className="json-row mono" w="100%" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Chevron size={14} style={{ marginTop: 4 }} />
        <span className="wrap">{name}</span>
        <span className="quiet nowrap">{plural(size, Array.isArray(value) ? 'item' : 'field')}</span>
      </UnstyledButton>
      {isOpen && (
        <div className="json-children">
          <PayloadTree value={value} keys={keys} onBlock={onBlock} />
        </div>
      )}
    </>
  );
}

export function PayloadTree({ value, keys = [], onBlock }: Props): ReactNode {
  const [limit, setLimit] = useState(CHILDREN_AT_ONCE);
  if (typeof value !== 'object' || value === null)
    return (
      <div className="mono json-value">
        <Value value={value} />
      </div>
    );
  const entries = Object.entries(value);
  return (
    <div className="mono">
      {entries.length === 0 && keys.length === 0 && stringifyJson(value)}
      {entries.slice(0, limit).map(([name, item]) => (
        <Entry
          key={name}
          name={name}
          value={item}
          keys={[...keys, Array.isArray(value) ? '*' : name]}
          onBlock={onBlock}
        />
      ))}
      {entries.length > limit && (
        <Anchor component="button" inherit ml={24} onClick={() => setLimit(limit * 5)}>
          Show more of {plural(entries.length, 'entry')}
        </Anchor>
      )}
    </div>
  );
}
