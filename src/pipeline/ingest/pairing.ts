// Pairs the reports that different channels make of happenings with one signature, one to one and by nearest time.
import type { Sighting } from '../../model/event.js';
import type { StoredSighting } from '../../store/identities.js';

/** How many tolerances away a report can still set off a move of others. */
export const PAIRING_REACH = 8;

/** Stored with its time, because a nearer report on the same channel may yet take its place. */
function entryOf(channel: string, at: number): string {
  return `${at} ${channel}`;
}

function positionOf({ channels }: StoredSighting, channel: string): number {
  return channels.findIndex((entry) => entry.slice(entry.indexOf(' ') + 1) === channel);
}

/** When this channel dated the happening. Infinity when it has not reported it. */
function reportedAt(happening: StoredSighting, channel: string): number {
  const entry = happening.channels[positionOf(happening, channel)];
  return entry === undefined ? Infinity : Number.parseFloat(entry);
}

function nearestOpen(happenings: readonly StoredSighting[], report: Sighting): StoredSighting | undefined {
  let nearest: StoredSighting | undefined;
  let least = Infinity;
  for (const happening of happenings) {
    const gap = Math.abs(happening.at - report.at);
    if (gap > report.tolerance || gap >= least) continue;
    if (gap < Math.abs(happening.at - reportedAt(happening, report.channel))) [nearest, least] = [happening, gap];
  }
  return nearest;
}

/**
 * Gives the report to the nearest happening that its channel has not reported, or has reported less nearly. A report
 * that loses its place looks for another, so the order of arrival does not matter. Returns the time of the one that is
 * left with none, which shows a new happening, or else null.
 */
export function pair(
  happenings: readonly StoredSighting[],
  report: Sighting,
  changed: Set<StoredSighting>,
): number | null {
  const { channel } = report;
  for (let { at } = report; at !== Infinity;) {
    const happening = nearestOpen(happenings, { ...report, at });
    if (!happening) return at;
    const displaced = reportedAt(happening, channel);
    if (displaced === Infinity) happening.channels.push(entryOf(channel, at));
    else happening.channels[positionOf(happening, channel)] = entryOf(channel, at);
    changed.add(happening);
    at = displaced;
  }
  return null;
}

/** A happening that only this channel has reported. Its event has no id yet. */
export function newHappening(signature: string, channel: string, at: number): StoredSighting {
  return { eventId: 0, signature, at, channels: [entryOf(channel, at)] };
}
