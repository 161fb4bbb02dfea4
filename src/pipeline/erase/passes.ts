// The walks through the store that make up an erasure. No index leads from a person to all that names them.
import type { Profile } from '../../kinds/steps/enrich.js';
import { profileDigest } from '../../model/digest.js';
import type { ErasureCounts } from '../../model/erasure.js';
import type { StoredEvent } from '../../model/event.js';
import { parseStored } from '../../model/json/json.js';
import { Payload } from '../../model/payload.js';
import type { Reader } from '../../store/database.js';
import type { Store } from '../../store/store.js';
import { latestDecisions } from '../../store/tables/activity.js';
import { leadingBatch, readEvents, withPayloads } from '../../store/tables/events.js';
import { findProfiles, saveProfiles } from '../../store/tables/identities.js';
import {
  FREE_TEXT,
  profilesAfter,
  removeProfiles,
  replaceRequest,
  replaceText,
  textAfter,
  waitingAfter,
  type TextColumns,
} from '../../store/tables/personalData.js';
import type { WaitingWebhook } from '../../store/tables/waitingWebhooks.js';
import type { Tx } from '../../store/write/tx.js';
import { openWebhook, sealWebhook } from '../intake/webhooks/receivedWebhook.js';
import { changeOf, eraseEvents } from './eraseEvents.js';
import { aboutErased, eraseDueNotices } from './notices.js';
import { isNotice, type Person } from './person.js';

export type Place = string | number | [number, number];

/** A bounded part of a pass. It is read with no lock, and what it writes commits with the place that it reached. */
interface Piece {
  /** Null at the end of the pass. */
  next: Place | null;
  write?: (tx: Tx, counts: ErasureCounts) => Promise<void>;
}

/** Gives null when it has to wait. */
type Pass = (store: Store, person: Person, after: Place | null) => Promise<Piece | null>;

const EVENTS = 500;
const SOURCES = 20;

/** A short page ends the pass, so that it does not chase new events for ever. */
async function eventsAfter(sql: Reader, after: Place | null): Promise<Piece & { events: StoredEvent[] }> {
  const page = await readEvents(sql, {}, { above: Number(after), order: 'ASC', limit: EVENTS });
  const batch = leadingBatch(page, ({ size }) => size);
  const isLast = batch.length === page.length && page.length < EVENTS;
  return { events: await withPayloads(sql, batch), next: isLast ? null : (batch.at(-1)?.id ?? null) };
}

const learnFromProfiles: Pass = async ({ sql }, person, after) => {
  const rows = await profilesAfter(sql, String(after ?? ''));
  const own = new Set(person.profileKeys());
  const users = new Set(person.known.userIds.map((id) => profileDigest('userId', id)));
  for (const { key, traits } of rows) {
    const profile = parseStored(traits) as Profile;
    if (users.has(profile.user ?? '')) person.known.devices.push(key);
    else if (!own.has(key)) continue;
    person.learn('emails', profile.traits.find(([name]) => name === 'email')?.[2]);
  }
  return { next: rows.at(-1)?.key ?? null };
};

const learnFromEvents: Pass = async ({ sql }, person, after) => {
  const { events, next } = await eventsAfter(sql, after);
  for (const event of events) person.learnFrom(event);
  return { next };
};

const eraseWaitingWebhooks: Pass = async ({ sql, vault }, person, after) => {
  const rows = await waitingAfter<WaitingWebhook>(sql, ...((after ?? [0, 0]) as [number, number]));
  const changed = rows.flatMap((row) => {
    try {
      const received = openWebhook(vault, row);
      const body = Payload.parse(received.request.body.toString());
      const left = person.withoutIn(body);
      const request = { ...received.request, body: Buffer.from(left.text) };
      return left === body ? [] : { ...row, request: sealWebhook(vault, row.sourceId, { ...received, request }) };
    } catch {
      // What cannot be read names nobody, and must not stop the erasure.
      return [];
    }
  });
  const last = rows.at(-1);
  return {
    next: last ? [last.sourceId, last.position] : null,
    async write({ sql: writer }, counts) {
      for (const { sourceId, key, request } of changed)
        counts.mentions += await replaceRequest(writer, sourceId, key, request);
    },
  };
};

const eraseProfiles: Pass = async ({ sql }, person, after) => {
  const rows = await profilesAfter(sql, String(after ?? ''));
  const own = new Set(person.profileKeys());
  const names = (profile: Payload): boolean => person.withoutIn(profile) !== profile;
  const naming = rows.flatMap(({ key, traits }) => (!own.has(key) && names(Payload.stored(traits)) ? key : []));
  return {
    next: rows.at(-1)?.key ?? null,
    async write(tx, counts) {
      // Read again, since new events change profiles.
      const others = await findProfiles(tx, naming);
      if (after === null) counts.profiles += await removeProfiles(tx.sql, [...own]);
      for (const [key, profile] of others) others.set(key, person.withoutIn(Payload.of(profile)).exact);
      await saveProfiles(tx.sql, others);
      counts.mentions += others.size;
    },
  };
};

const eraseInEvents: Pass = async ({ sql }, person, after) => {
  const { events, next } = await eventsAfter(sql, after);
  const own = events.flatMap((event) => (person.owns(event) ? event.id : []));
  const isAboutOwn = await aboutErased(
    sql,
    events.filter(isNotice).map(({ payload }) => payload.value),
    own,
  );
  const changes = events
    .map((event) =>
      changeOf(person, event, own.includes(event.id) || (isNotice(event) && isAboutOwn(event.payload.value))),
    )
    .filter((change) => change !== null);
  if (changes.length === 0) return { next };
  // The decider may have an undecided one in memory, and would make deliveries of that copy.
  const decided = await latestDecisions(
    sql,
    changes.map(([{ id }]) => id),
  );
  return decided.size < changes.length
    ? null
    : { next, write: (tx, counts) => eraseEvents(tx, person, changes, counts) };
};

const eraseNotices: Pass = async (_, { sourceIds }, after) => {
  const next = sourceIds
    .filter((id) => id > Number(after))
    .sort((one, other) => one - other)
    .slice(0, SOURCES);
  return {
    next: next.at(-1) ?? null,
    async write(tx) {
      for (const id of next) await eraseDueNotices(tx, id);
    },
  };
};

function eraseInText(columns: TextColumns): Pass {
  return async ({ sql }, person, after) => {
    const { cells = [], through = null } = (await textAfter(sql, columns, Number(after))) ?? {};
    const naming = cells.filter(({ text }) => person.without(text) !== text);
    return {
      next: through,
      async write(tx, counts) {
        counts.mentions += await replaceText(tx.sql, columns, naming, (text) => person.without(text));
      },
    };
  };
}

/** What events are made of comes before them, and what is made of them after. */
export const PASSES: readonly Pass[] = [
  learnFromProfiles,
  learnFromEvents,
  eraseWaitingWebhooks,
  eraseProfiles,
  eraseInEvents,
  eraseNotices,
  ...FREE_TEXT.map(eraseInText),
];
