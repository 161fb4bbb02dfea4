// Who is to be forgotten: which events are theirs, and which text names them. Pure.
import { hash } from 'node:crypto';
import { NORMAL_FORMS } from '../../kinds/steps/normalForms.js';
import { profileDigest, scopedDigest } from '../../model/digest.js';
import { idAt, idText, type StoredEvent } from '../../model/event.js';
import { isObject, type Json } from '../../model/json/json.js';
import { NOTICE_MARK } from '../../model/notice.js';
import type { Payload } from '../../model/payload.js';
import { Names } from './names.js';

/** What has been learned of them, as plain JSON. Each value is there with its digests. */
export interface Known {
  userIds: string[];
  anonymousIds: string[];
  emails: string[];
  /** The stored keys of profiles that point to theirs. Such a link can outlive the event that made it. */
  devices: string[];
}

const sha256 = (text: string): string => hash('sha256', text);

/** With all that `hash` can make of it, in a source and again further down a chain. */
export function withDigests(value: string): string[] {
  const forms = /^[\d\s()+.-]{7,}$/.test(value) ? Object.values(NORMAL_FORMS) : [];
  const normal = value.includes('@') ? [NORMAL_FORMS.email] : forms;
  const digests = [value, ...normal.map((form) => form(value))].map(sha256);
  return [...new Set([value, ...digests, ...digests.map(sha256)])];
}

export function isNotice({ attributes }: StoredEvent): boolean {
  return attributes?.[NOTICE_MARK] !== undefined;
}

export class Person {
  readonly known: Known;
  readonly sourceIds: readonly number[];
  readonly #userIds: Set<string>;
  readonly #anonymousIds: Set<string>;
  readonly #names: Names;

  /** What it learns goes into `known`, and counts from the next one that is made of that. */
  constructor(known: Known, sourceIds: readonly number[]) {
    this.known = known;
    this.sourceIds = sourceIds;
    this.#userIds = new Set(known.userIds);
    this.#anonymousIds = new Set(known.anonymousIds);
    this.#names = new Names([...known.userIds, ...known.anonymousIds, ...known.emails]);
  }

  /** The keys of their own profiles and their devices', as they are stored. */
  profileKeys(): string[] {
    const { userIds, anonymousIds, devices } = this.known;
    const keys = [
      ...userIds.map((id) => profileDigest('userId', id)),
      ...anonymousIds.map((id) => profileDigest('anonymousId', id)),
    ];
    return [...this.sourceIds.flatMap((sourceId) => keys.map((key) => scopedDigest(sourceId, key))), ...devices];
  }

  /** The accounts of guards that go by their id. */
  accounts(): string[] {
    const ids = [...this.#userIds, ...this.#anonymousIds];
    return ['$ref', 'userId', '/userId', 'anonymousId', '/anonymousId'].flatMap((by) => ids.map((id) => `${by}=${id}`));
  }

  learn(list: Exclude<keyof Known, 'devices'>, value: Json | undefined): void {
    const text = idText(value);
    if (text !== null && !this.known[list].includes(text)) this.known[list].push(...withDigests(text));
  }

  learnFrom(event: StoredEvent): void {
    const device = idAt(event.payload, 'anonymousId');
    const isLinked = (id: string): boolean =>
      this.known.devices.includes(scopedDigest(event.sourceId, profileDigest('anonymousId', id)));
    if (device !== null && isLinked(device)) this.learn('anonymousIds', device);
    if (!this.#userIds.has(idAt(event.payload, 'userId') ?? '')) return;
    this.learn('anonymousIds', device);
    const type = idAt(event.payload, 'type');
    if (type === 'alias') this.learn('anonymousIds', idAt(event.payload, 'previousId'));
    // A group's traits describe a company.
    if (type !== 'group') this.learn('emails', idAt(event.payload, 'traits', 'email'));
    this.learn('emails', idAt(event.payload, 'context', 'traits', 'email'));
  }

  /** An event with another user's id is that user's, even on a shared device. */
  owns(event: StoredEvent): boolean {
    const user = idAt(event.payload, 'userId');
    if (user !== null) return this.#userIds.has(user);
    if (this.#anonymousIds.has(idAt(event.payload, 'anonymousId') ?? '')) return true;
    // A notice that names them quotes what became of one of their events.
    if (isNotice(event) && this.withoutIn(event.payload) !== event.payload) return true;
    return [event.issueRef, idAt(event.payload, 'traits', 'email')].some((text) => text && this.without(text) !== text);
  }

  /** The text with a mark in each place where it names them. */
  without(text: string): string {
    return this.#names.without(text);
  }

  /** The payload itself when it does not name them. */
  withoutIn(payload: Payload): Payload {
    // An escape may hide a name in the text.
    if (this.without(payload.text) === payload.text && !payload.text.includes('\\')) return payload;
    let isChanged = false;
    const clean = (text: string): string => {
      const left = this.without(text);
      isChanged ||= left !== text;
      return left;
    };
    const visit = (value: Json): Json => {
      if (Array.isArray(value)) return value.map(visit);
      if (isObject(value)) {
        // On a shared device it is this user's too, and a mark would join them to all others who have one.
        const isShared = (key: string): boolean =>
          key === 'anonymousId' && value.userId != null && this.#anonymousIds.has(idText(value[key]) ?? '');
        const entries = Object.entries(value).map(([key, item]) => [clean(key), isShared(key) ? item : visit(item)]);
        return Object.fromEntries(entries) as Json;
      }
      const text = idText(value);
      const left = text && clean(text);
      return left === text ? value : left;
    };
    const value = visit(payload.exact);
    return isChanged ? payload.edited(value) : payload;
  }
}
