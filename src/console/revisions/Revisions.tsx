import { Badge, Box, Grid, NavLink, SegmentedControl } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import {
  ComparisonDocument,
  IntegrationHistoryDocument,
  RollBackIntegrationDocument,
  RollBackSourceDocument,
  SourceHistoryDocument,
} from '../../generated/console/graphql.js';
import { useAnswer } from '../api/queries.js';
import { useAction } from '../api/useAction.js';
import { useCanEdit } from '../shell/viewer.js';
import { ConfirmButton, Pager } from '../ui/buttons.js';
import { relativeTime } from '../ui/format.js';
import { Panel } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { Quiet } from '../ui/text.js';
import { useParameter } from '../ui/useParameter.js';
import { CodeBlock, Diff } from '../ui/values.js';

const KINDS = {
  source: { history: SourceHistoryDocument, rollBack: RollBackSourceDocument, restores: 'filters and enrichment' },
  integration: {
    history: IntegrationHistoryDocument,
    rollBack: RollBackIntegrationDocument,
    restores: 'filters, steps and guards',
  },
};

interface Props {
  of: keyof typeof KINDS;
  name: string;
  current: number;
  /** Unsaved ones, which a rollback replaces. */
  hasEdits?: boolean;
  onRolledBack?: () => void;
}

export function Revisions(props: Props): ReactNode {
  const { of, name, current } = props;
  const [after] = useParameter('after');
  const [chosen, choose] = useParameter('revision');
  const number = /^[1-9]\d{0,8}$/.test(chosen ?? '') ? Number(chosen) : current;
  const answer = useAnswer(KINDS[of].history, { id: name, after });
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 4 }}>
        <Panel title="History" flush>
          <Loaded answer={answer}>
            {({ owner }) =>
              owner && (
                <Box p={6}>
                  {owner.revisions.nodes.map((revision) => (
                    <NavLink
                      key={revision.number}
                      component="button"
                      className="nav-link"
                      active={revision.number === number}
                      onClick={() => choose(String(revision.number))}
                      label={`Revision ${revision.number}`}
                      rightSection={revision.number === current && <Badge size="sm">In force</Badge>}
                      description={[revision.author, relativeTime(revision.createdAt), revision.note]
                        .filter(Boolean)
                        .join(' · ')}
                    />
                  ))}
                  <Pager pageInfo={owner.revisions.pageInfo} />
                </Box>
              )
            }
          </Loaded>
        </Panel>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 8 }}>
        <Revision key={number} {...props} number={number} onRolledBack={() => (choose(null), props.onRolledBack?.())} />
      </Grid.Col>
    </Grid>
  );
}

function Revision({ of, name, current, number, hasEdits, onRolledBack }: Props & { number: number }): ReactNode {
  const views = [
    ...(number > 1 ? ['What it changed'] : []),
    ...(number === current ? [] : ['From now to this']),
    'YAML',
  ];
  const [view, setView] = useState(views[0]!);
  const from = view === 'From now to this' ? current : Math.max(1, number - 1);
  const answer = useAnswer(ComparisonDocument, { [`${of}Id`]: name, from, to: number });
  const { run } = useAction({ notify: true });
  async function rollBack(): Promise<void> {
    if (await run(KINDS[of].rollBack, { id: name, revision: number, current }, `Rolled back to revision ${number}.`))
      onRolledBack?.();
  }
  return (
    <Panel
      title={`Revision ${number}`}
      actions={
        useCanEdit() &&
        number !== current && (
          <ConfirmButton
            size="xs"
            verb="Roll back"
            question={`Roll back to revision ${number}?`}
            onConfirm={rollBack}
            consequence={`Its ${KINDS[of].restores} come back, as a new revision. The other settings stay as they are.${hasEdits ? ' Your unsaved edits will be lost.' : ''}`}
          />
        )
      }
    >
      {views.length > 1 && (
        <SegmentedControl size="xs" mr="auto" aria-label="View" data={views} value={view} onChange={setView} />
      )}
      <Loaded answer={answer}>
        {({ compareRevisions: { diff, to } }) => {
          if (view === 'YAML') return <CodeBlock label="Definition">{to.yaml}</CodeBlock>;
          if (diff) return <Diff text={diff} />;
          return (
            <Quiet>
              {diff === '' ? 'The two definitions are the same.' : 'Too many lines differ to show. See the YAML.'}
            </Quiet>
          );
        }}
      </Loaded>
    </Panel>
  );
}
