import { Badge, Box, Button, Table } from '@mantine/core';
import { Pencil, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RuleFragment as Rule } from '../../generated/console/graphql.js';
import { stringifyJson } from '../../model/json/json.js';
import { under, type Problem } from '../api/useAction.js';
import { inWords } from '../rules/words.js';
import { useCanEdit } from '../shell/viewer.js';
import { AddButton, IconButton } from '../ui/buttons.js';
import { ActionsCell } from '../ui/DataTable.js';
import { Panel } from '../ui/layout.js';
import { Warnings } from '../ui/states.js';
import { Quiet } from '../ui/text.js';
import { RULE_TYPES, tidy } from './filterRules.js';
import { RuleForm } from './RuleForm.js';

const ROWS_AT_ONCE = 100;

/** The rule whose form is open. An `index` past the end is a new rule. */
export interface OpenRule {
  index: number;
  rule: Rule;
}

interface Props {
  title: string;
  about: string;
  whenEmpty: string;
  rules: Rule[];
  saved: Rule[];
  warnings: readonly Problem[];
  /** Undefined while the other table has a form open. */
  open: OpenRule | null | undefined;
  onOpen: (open: OpenRule | null) => void;
  onChange: (rules: Rule[]) => void;
}

export function withOpenRule(rules: Rule[], { index, rule }: OpenRule): Rule[] {
  return rules.toSpliced(index, 1, tidy(rule));
}

export function RuleTable({
  title,
  about,
  whenEmpty,
  rules,
  saved,
  warnings,
  open,
  onOpen,
  onChange,
}: Props): ReactNode {
  const canEdit = useCanEdit();
  const isIdle = open === null;
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const savedTexts = new Set(saved.map((rule) => stringifyJson(rule)));
  const isSaved = (rule: Rule): boolean => savedTexts.has(stringifyJson(rule));
  const form = open && (
    <Table.Tr key="form" bg="var(--canvas)">
      <Table.Td colSpan={4}>
        <RuleForm
          rule={open.rule}
          verb={open.index < rules.length ? 'Apply' : 'Add'}
          warnings={under(warnings, open.index)}
          onChange={(rule) => onOpen({ ...open, rule })}
          onCancel={() => onOpen(null)}
          onDone={() => (onChange(withOpenRule(rules, open)), onOpen(null))}
        />
      </Table.Td>
    </Table.Tr>
  );
  const add = (): void => onOpen({ index: rules.length, rule: tidy({ type: 'EVENT_TYPE' }) });
  return (
    <Panel
      title={title}
      about={about}
      flush
      actions={
        canEdit && (
          <AddButton disabled={!isIdle} onClick={add}>
            Add rule
          </AddButton>
        )
      }
    >
      <Table layout="fixed" className="rule-table">
        <Table.Thead hidden={rules.length === 0}>
          <Table.Tr>
            <Table.Th>Type</Table.Th>
            <Table.Th>Pointer</Table.Th>
            <Table.Th>Pattern</Table.Th>
            <Table.Th ta="end">{canEdit && 'Actions'}</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rules.map((rule, index) =>
            index === open?.index ? (
              form
            ) : index >= limit && isSaved(rule) ? null : (
              <Table.Tr key={index} mod={{ unsaved: !isSaved(rule) }}>
                <Table.Td>
                  <Badge>{RULE_TYPES[rule.type].label}</Badge>
                </Table.Td>
                <Table.Td className="mono wrap" c={rule.pointer == null ? 'dimmed' : undefined}>
                  {rule.pointer ?? '—'}
                </Table.Td>
                <Table.Td>
                  <Box className="mono wrap">
                    {rule.pattern === '' ? <i>empty</i> : (rule.pattern ?? inWords(rule.condition ?? null))}
                  </Box>
                  <Warnings warnings={under(warnings, index)} />
                </Table.Td>
                <ActionsCell>
                  {canEdit && (
                    <IconButton label="Edit" Icon={Pencil} disabled={!isIdle} onClick={() => onOpen({ index, rule })} />
                  )}
                  {canEdit && (
                    <IconButton
                      label="Delete"
                      Icon={Trash2}
                      disabled={!isIdle}
                      onClick={() => onChange(rules.toSpliced(index, 1))}
                    />
                  )}
                </ActionsCell>
              </Table.Tr>
            ),
          )}
          {open && open.index >= rules.length && form}
          {!open && rules.length === 0 && (
            <Table.Tr>
              <Table.Td colSpan={4}>
                <Quiet>{whenEmpty}</Quiet>
              </Table.Td>
            </Table.Tr>
          )}
        </Table.Tbody>
      </Table>
      {rules.length > limit && (
        <Button variant="subtle" size="xs" m="xs" onClick={() => setLimit(5 * limit)}>
          Show more of {rules.length} rules
        </Button>
      )}
    </Panel>
  );
}
