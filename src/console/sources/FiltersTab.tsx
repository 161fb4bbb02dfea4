import { Grid, Stack } from '@mantine/core';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { useLocation, useNavigate } from 'react-router';
import {
  LintDocument,
  SourceTrafficDocument,
  UpdateFiltersDocument,
  type SourceDetailFragment as Source,
} from '../../generated/console/graphql.js';
import { useAnswer, usePreview } from '../api/queries.js';
import { under, useAction } from '../api/useAction.js';
import { isSame } from '../forms/json.js';
import { useSourceKind } from '../forms/kinds.js';
import { At } from '../forms/problems.js';
import { useDraft } from '../forms/useDraft.js';
import { Backtest } from '../rules/Backtest.js';
import { mergeTraffic, TrafficContext } from '../rules/traffic.js';
import { useCanEdit } from '../shell/viewer.js';
import { EditForm, UnsavedGuard } from '../ui/EditForm.js';
import { Warnings } from '../ui/states.js';
import { DryRun } from './DryRun.js';
import type { Drafted } from './filterRules.js';
import { isComplete } from './RuleForm.js';
import { RuleTable, withOpenRule, type OpenRule } from './RuleTable.js';

const LISTS = [
  {
    list: 'include',
    title: 'Include Rules',
    about: 'When there are any, an event must match one of them.',
    whenEmpty: 'None, so every event goes on to the exclude rules.',
  },
  {
    list: 'exclude',
    title: 'Exclude Rules',
    about: 'An event that matches one of them is blocked.',
    whenEmpty: 'None, so nothing is excluded.',
  },
] as const;

const FORM = [{ name: 'filters', title: 'Filters', fields: LISTS.map(({ list, title }) => ({ name: list, title })) }];

/** The rules with the one that another page drafted, if it did. That happens once, and not again on a reload. */
function useDrafted({ include, exclude }: Source['filters']): Source['filters'] | undefined {
  const { pathname, state } = useLocation();
  const navigate = useNavigate();
  const rule = (state as Drafted | null)?.exclude;
  useEffect(() => void (rule && navigate(pathname, { replace: true })), [rule, pathname, navigate]);
  return rule && !exclude.some((each) => isSame(each, rule)) ? { include, exclude: [...exclude, rule] } : undefined;
}

export function FiltersTab({ source: latest }: { source: Source }): ReactNode {
  const [open, setOpen] = useState<(OpenRule & { list: 'include' | 'exclude' }) | null>(null);
  // An open form knows its rule by position, so someone else's save must not move the rules under it.
  const [source, setSource] = useState(latest);
  if (!open && source !== latest) setSource(latest);
  const { name: sourceId, filters: saved } = source;
  const draft = useDraft(saved, source.revision, useDrafted(saved));
  // A rule that is filled in counts, even while its form is open: it is what the user sees.
  const filters =
    open && isComplete(open.rule)
      ? { ...draft.value, [open.list]: withOpenRule(draft.value[open.list], open) }
      : draft.value;
  const isUnfinished = open !== null && !isComplete(open.rule);
  const isDirty = draft.isDirty || isUnfinished || !isSame(filters, draft.value);
  const action = useAction();
  const { data: seen } = useAnswer(SourceTrafficDocument, { id: sourceId });
  const traffic = useMemo(() => mergeTraffic(seen?.eventSource ? [seen.eventSource] : []), [seen]);
  const lint = usePreview(LintDocument, { input: { sourceId, filters } });
  const { warnings = [], userErrors = [] } = (lint.isCurrent && lint.data?.lintFilters) || {};
  const findings = [...under(userErrors, 'filters'), ...warnings];

  async function save(): Promise<void> {
    if (isUnfinished) {
      action.refuse([{ message: 'Finish this rule, or cancel it.', path: ['filters', open.list, `${open.index}`] }]);
      return;
    }
    draft.set(filters);
    setOpen(null);
    const result = await action.run(
      UpdateFiltersDocument,
      { input: { sourceId, filters, expectedRevision: draft.baseRevision } },
      'Saved the filters.',
    );
    if (result?.eventSource) draft.savedAs(result.eventSource.revision, filters);
  }

  const { service } = useSourceKind(source.sourceType);
  const canDryRun = useCanEdit() && service != null;
  return (
    <TrafficContext value={traffic}>
      <UnsavedGuard isDirty={isDirty} />
      <Stack>
        <EditForm
          hidesControls
          form={FORM}
          isDirty={isDirty}
          action={action}
          onSave={save}
          onDiscard={() => (draft.discard(), setOpen(null))}
        >
          {LISTS.map(({ list, ...words }) => (
            <At key={list} path={['filters', list, open?.index ?? -1]}>
              <RuleTable
                {...words}
                rules={draft.value[list]}
                saved={saved[list]}
                warnings={under(findings, list)}
                open={open && open.list !== list ? undefined : open}
                onOpen={(next) => setOpen(next && { ...next, list })}
                onChange={(rules) => draft.set({ ...draft.value, [list]: rules })}
              />
            </At>
          ))}
          <Warnings warnings={findings.filter(({ path }) => (path?.length ?? 0) < 2)} />
        </EditForm>
        <Grid>
          {canDryRun && (
            <Grid.Col span={{ base: 12, lg: 8 }}>
              <DryRun source={source} filters={filters} />
            </Grid.Col>
          )}
          <Grid.Col span={{ base: 12, lg: canDryRun ? 4 : 12 }}>
            <Backtest rules={{ sourceId, filters }} />
          </Grid.Col>
        </Grid>
      </Stack>
    </TrafficContext>
  );
}
