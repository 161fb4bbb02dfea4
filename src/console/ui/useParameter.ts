import { useSearchParams } from 'react-router';

/** One value of the address's query string, so that the view can be shared. Null removes it. */
export function useParameter(name: string): [string | null, (value: string | null) => void] {
  const [search, setSearch] = useSearchParams();
  function set(value: string | null): void {
    // From the address itself: a delayed call must not undo what was set since it was scheduled.
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setSearch(next, { replace: true, preventScrollReset: true });
  }
  return [search.get(name), set];
}
