/** Milliseconds. Under npm or npx one Ctrl-C arrives twice: from the terminal, and passed on. */
const ECHO = 500;

/** `stop` aborts on the first signal to end, and `force` on the second. */
export function endingSignals(): { stop: AbortSignal; force: AbortSignal } {
  const [stop, force] = [new AbortController(), new AbortController()];
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= performance.now();
    (performance.now() - firstAt > ECHO ? force : stop).abort();
  };
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, onSignal);
  return { stop: stop.signal, force: force.signal };
}
