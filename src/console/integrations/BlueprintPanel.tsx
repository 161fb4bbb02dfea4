import type { ReactNode } from 'react';
import type { Problem } from '../api/useAction.js';
import { Fields } from '../forms/Field.js';
import { objectOf } from '../forms/json.js';
import { At } from '../forms/problems.js';
import { Panel } from '../ui/layout.js';
import { Warnings } from '../ui/states.js';
import { CodeBlock } from '../ui/values.js';
import { toYaml } from '../ui/YamlField.js';
import type { Blueprint, PartProps, Supplied } from './parts.js';

interface Props extends Omit<PartProps, 'setAside'> {
  blueprint: Blueprint;
  checks: Supplied['checks'];
  warnings: readonly Problem[];
}

/** A built-in blueprint's questions, and the checks that the saved answers give. */
export function BlueprintPanel({ blueprint, checks, warnings, parts, change }: Props): ReactNode {
  const { filters, eventFilters } = checks;
  const shown = {
    ...(filters !== null && { filters }),
    ...(Object.keys(eventFilters).length > 0 && { event_filters: eventFilters }),
  };
  return (
    <Panel
      title="Blueprint checks"
      about="Events must pass these too. New answers reach them, and the preview, when saved."
    >
      <At path={['parameters']}>
        <Fields
          fields={blueprint.form?.fields}
          value={objectOf(parts.parameters)}
          onChange={(parameters) => change({ parameters })}
        />
      </At>
      {Object.keys(shown).length > 0 && <CodeBlock label="Checks">{toYaml(shown)}</CodeBlock>}
      <Warnings warnings={warnings} />
    </Panel>
  );
}
