import { Box, Group } from '@mantine/core';
import { Trash2 } from 'lucide-react';
import { useContext, useState, type ReactNode } from 'react';
import { child, type Json } from '../../model/json/json.js';
import { under, type Problem } from '../api/useAction.js';
import { NO_RULES } from '../forms/Field.js';
import { withKey } from '../forms/json.js';
import { At } from '../forms/problems.js';
import { ConditionEditor } from '../rules/ConditionEditor.js';
import { SuggestingInput } from '../rules/SuggestingInput.js';
import { TrafficContext } from '../rules/traffic.js';
import { IconButton, SmallButton } from '../ui/buttons.js';
import { Panel } from '../ui/layout.js';
import { Warnings } from '../ui/states.js';
import { SmallPrint } from '../ui/text.js';
import { BlueprintPanel } from './BlueprintPanel.js';
import type { Blueprint, PartProps, Supplied } from './parts.js';

interface Props extends PartProps {
  builtIn: Blueprint | undefined;
  checks: Supplied['checks'];
  warnings: readonly Problem[];
}

export function FiltersTab({ parts, change, builtIn, checks, warnings }: Props): ReactNode {
  const { filters, eventFilters } = parts;
  // Where the blueprint has a check, the integration's own condition is the first rule of the two together.
  const ownPath = (check: Json | undefined, ...path: string[]): string[] =>
    check == null ? path : [...path, 'rules', '0'];
  const globalPath = ownPath(checks.filters, 'filters');
  const pathFor = (type: string): string[] => ownPath(child(checks.eventFilters, type), 'event_filters', type);
  const ownPaths = [...(filters === null ? [] : [globalPath]), ...Object.keys(eventFilters).map(pathFor)];
  const ofChecks = warnings.filter(
    (found) => found.path?.length && ownPaths.every((path) => under([found], ...path).length === 0),
  );
  const { eventTypes } = useContext(TrafficContext);
  const [newType, setNewType] = useState('');
  const setFor = (type: string, filter: Json | undefined): void =>
    change({ eventFilters: withKey(eventFilters, type, filter) });
  return (
    <>
      {builtIn && (
        <BlueprintPanel blueprint={builtIn} checks={checks} warnings={ofChecks} parts={parts} change={change} />
      )}
      <Panel title="Global filter" about="Checked first, on every event that the sources allow.">
        <Warnings warnings={warnings.filter(({ path }) => !path?.length)} />
        <At path={['filters']}>
          <ConditionEditor
            label="Every event must meet"
            value={filters}
            warnings={filters === null ? [] : under(warnings, ...globalPath)}
            onChange={(next) => change({ filters: next })}
          />
        </At>
      </Panel>
      <Panel title="Event-level filters" about="A further condition for one event type. Other types pass." flush>
        <div className="divided">
          {Object.entries(eventFilters).map(([type, filter]) => (
            <Group key={type} p="md" gap={4} wrap="nowrap" align="start">
              <Box flex={1} miw={0}>
                <At path={['event_filters', type]}>
                  <ConditionEditor
                    label={`${type} events must meet`}
                    value={filter}
                    warnings={under(warnings, ...pathFor(type))}
                    onChange={(next) => setFor(type, next ?? NO_RULES)}
                  />
                </At>
              </Box>
              <IconButton
                label={`Remove the filter for ${type}`}
                Icon={Trash2}
                onClick={() => setFor(type, undefined)}
              />
            </Group>
          ))}
          <Group p="md" gap="xs">
            <SuggestingInput
              aria-label="Event type"
              placeholder="Event type"
              value={newType}
              onChange={setNewType}
              data={eventTypes.filter((type) => !Object.hasOwn(eventFilters, type))}
            />
            <SmallButton
              disabled={!newType || Object.hasOwn(eventFilters, newType)}
              onClick={() => (setFor(newType, NO_RULES), setNewType(''))}
            >
              Add event filter
            </SmallButton>
            {Object.keys(eventFilters).length === 0 && <SmallPrint>There are none yet.</SmallPrint>}
          </Group>
        </div>
      </Panel>
    </>
  );
}
