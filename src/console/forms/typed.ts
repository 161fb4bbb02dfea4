// Text that cannot be read stays in the form's value, in place of what it was meant to be. So it counts as an edit,
// moves with its field, outlasts a change of tab, and can be found before anything is sent.
import { useState } from 'react';
import { messageOf } from '../../model/errors.js';
import { isObject, type Json } from '../../model/json/json.js';
import { isSame } from './json.js';

const UNREAD = '\0unread';

export function unreadOf(value: unknown): { text: string; problem: string } | undefined {
  return isObject(value) ? (value[UNREAD] as { text: string; problem: string } | undefined) : undefined;
}

/** Each piece of text in a value that could not be read. */
export function unreadIn(value: unknown, path: string[] = []): { message: string; path: string[] }[] {
  const unread = unreadOf(value);
  if (unread) return [{ message: unread.problem, path }];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, each]) => unreadIn(each, [...path, key]));
}

export interface Notation {
  write: (value: Json) => string;
  /** Throws what is wrong with the text. */
  read: (text: string) => Json;
}

/** A value as text, which stays as typed until the value is changed from elsewhere. No text is no value. */
export function useTyped(
  value: Json | undefined,
  onChange: (value: Json | undefined) => void,
  notation: Notation,
): { text: string; problem: string | undefined; type: (text: string) => void } {
  const [typed, setTyped] = useState<{ text: string; meant: Json | undefined }>();
  const unread = unreadOf(value);
  const written = (): string => (value === undefined ? '' : notation.write(value));
  function meaning(text: string): Json | undefined {
    try {
      return text === '' ? undefined : notation.read(text);
    } catch (error) {
      return { [UNREAD]: { text, problem: messageOf(error) } };
    }
  }
  return {
    text: unread?.text ?? (typed && isSame(typed.meant ?? null, value ?? null) ? typed.text : written()),
    problem: unread?.problem,
    type(text) {
      const meant = meaning(text);
      setTyped({ text, meant });
      onChange(meant);
    },
  };
}
