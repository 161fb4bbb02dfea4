// Dates what reaches the clients. This process can stall too, over a heap of gigabytes, and then reads seconds of
// requests at once. Without knowing that, the checks of the guards would blame the server.
import type { Arrival } from './record.js';

/** Milliseconds. The server leaves a consumer twice as long, so a shorter stall cannot make runs seem to overlap. */
const STALL = 500;
/** How long it may take afterwards to read what has piled up. */
const CATCHING_UP = 250;

export type NoteArrival = (arrival: Omit<Arrival, 'at' | 'earliest'>) => void;

export function datingInto(arrivals: Arrival[], signal: AbortSignal): NoteArrival {
  let seenAt = Date.now();
  let stall = { from: 0, to: 0 };
  const look = (): number => {
    const now = Date.now();
    if (now - seenAt >= STALL) stall = { from: seenAt - stall.to < CATCHING_UP ? stall.from : seenAt, to: now };
    return (seenAt = now);
  };
  const looking = setInterval(look, 50);
  signal.addEventListener('abort', () => clearInterval(looking));
  return (arrival) => {
    const at = look();
    arrivals.push({ ...arrival, at, ...(at - stall.to < CATCHING_UP && { earliest: stall.from }) });
  };
}
