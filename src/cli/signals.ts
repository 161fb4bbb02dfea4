/** `stop` aborts on the first signal to end, and `force` on the second. */
export function endingSignals(): { stop: AbortSignal; force: AbortSignal } {
  const [stop, force] = [new AbortController(), new AbortController()];
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(name, () => (stop.signal.aborted ? force : stop).abort());
  return { stop: stop.signal, force: force.signal };
}
