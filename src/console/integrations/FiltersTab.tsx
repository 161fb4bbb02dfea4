import { Autocomplete, Box, Button, Group, Text } from '@mantine/core';
import { Trash2 } from 'lucide-react';
import { useContext, useState, type ReactNode } from 'react';
import type { Json } from '../../model/json.js';
import { under, type Problem } from '../api/useAction.js';
import { ConditionEditor } from '../rules/ConditionEditor.js';
import { TrafficContext } from '../rules/traffic.js';
import { IconButton } from '../ui/buttons.js';
import { withKey } from '../ui/forms.js';
import { Panel } from '../ui/layout.js';
import { Warnings } from '../ui/states.js';
import type { PartProps } from './parts.js';

const NO_RULES = { logic: 'all', rules: [] };

export function FiltersTab({
  parts: { filters, eventFilters },
  change,
  warnings,
}: PartProps & { warnings: readonly Problem[] }): ReactNode {
  const { eventTypes } = useContext(TrafficContext);
  const [newType, setNewType] = useState('');
  const setFor = (type: string, filter: Json | undefined): void =>
    change({ eventFilters: withKey(eventFilters, type, filter) });
  return (
    <>
      <Panel title="Global filter" about="Checked first, on every event that the sources allow.">
        <Warnings warnings={warnings.filter(({ path }) => !path?.length)} />
        <ConditionEditor
          label="Every event must meet"
          value={filters}
          warnings={under(warnings, 'filters')}
          onChange={(next) => change({ filters: next })}
        />
      </Panel>
      <Panel title="Event-level filters" about="A further condition for one event type. Other types pass." flush>
        <div className="divided">
          {Object.entries(eventFilters).map(([type, filter]) => (
            <Group key={type} p="md" gap={4} wrap="nowrap" align="start">
              <Box flex={1} miw={0}>
                <ConditionEditor
                  label={`${type} events must meet`}
                  value={filter}
                  warnings={under(warnings, 'event_filters', type)}
                  onChange={(next) => setFor(type, next ?? NO_RULES)}
                />
              </Box>
              <IconButton
                label={`Remove the filter for ${type}`}
                Icon={Trash2}
                onClick={() => setFor(type, undefined)}
              />
            </Group>
          ))}
          <Group p="md" gap="xs">
            <Autocomplete
              size="xs"
              className="mono-input"
              aria-label="Event type"
              placeholder="Event type"
              value={newType}
              onChange={setNewType}
              limit={50}
              data={eventTypes.filter((type) => !Object.hasOwn(eventFilters, type))}
            />
            <Button
              size="xs"
              variant="default"
              disabled={!newType || Object.hasOwn(eventFilters, newType)}
              onClick={() => (setFor(newType, NO_RULES), setNewType(''))}
            >
              Add event filter
            </Button>
            {Object.keys(eventFilters).length === 0 && (
              <Text size="xs" c="dimmed">
                There are none yet.
              </Text>
            )}
          </Group>
        </div>
      </Panel>
    </>
  );
}
