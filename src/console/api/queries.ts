// Hooks that read from the API.
import { useDebouncedValue, useWindowEvent } from '@mantine/hooks';
import { useEffect, useEffectEvent, useState } from 'react';
import { useQuery, type AnyVariables, type TypedDocumentNode } from 'urql';
import { messageOf } from '../../model/errors.js';
import { parseStored, stringifyJson } from '../../model/json/json.js';
import { unreadIn } from '../forms/typed.js';
import { ask, describeError } from './client.js';

export interface Answer<Data> {
  /** The latest that arrived. It stays when a later request fails, so that no editor loses its place. */
  data: Data | undefined;
  error: string | undefined;
  refresh: () => void;
}

const CHANGED = 'sluice-changed';

/** Makes every query on the page run again. */
export function refreshAll(): void {
  window.dispatchEvent(new Event(CHANGED));
}

/** A query that runs again after each change made here, and every `every` milliseconds while the tab is in view. */
export function useAnswer<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  { every, pause = false }: { every?: number; pause?: boolean } = {},
): Answer<Data> {
  const [{ data, error, fetching }, execute] = useQuery<Data, AnyVariables>({ query, variables, pause });
  const [latest, setLatest] = useState(data);
  if (data && data !== latest) setLatest(data);
  const refresh = (): void => (pause ? undefined : execute({ requestPolicy: 'network-only' }));
  useWindowEvent(CHANGED, refresh);
  const tick = useEffectEvent(() => document.hidden || fetching || refresh());
  useEffect(() => {
    if (every === undefined) return undefined;
    const timer = setInterval(tick, every);
    return () => clearInterval(timer);
  }, [every]);
  return { data: data ?? latest, error: error && describeError(error), refresh };
}

/** A query on something that is being typed. It waits for a pause, and does not run while `variables` is null. */
export function usePreview<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables> | null,
): Answer<Data> & { isCurrent: boolean } {
  const [unread] = unreadIn(variables);
  const wanted = stringifyJson(unread ? null : variables);
  const [asked] = useDebouncedValue(wanted, 250);
  const [attempt, setAttempt] = useState(0);
  const [result, setResult] = useState<{ data?: Data; error?: string; asked?: string }>({});
  useEffect(() => {
    if (asked === 'null') return undefined;
    let isWanted = true;
    ask(query, parseStored(asked) as Variables).then(
      (data) => isWanted && setResult({ data, asked }),
      (error: unknown) => isWanted && setResult({ error: messageOf(error), asked }),
    );
    return () => void (isWanted = false);
  }, [query, asked, attempt]);
  const refresh = (): void => setAttempt(attempt + 1);
  if (unread) return { data: undefined, error: unread.message, isCurrent: true, refresh };
  return { data: result.data, error: result.error, isCurrent: result.asked === wanted, refresh };
}
