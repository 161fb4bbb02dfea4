// The names that a form offers.
import { NamesDocument, SecretNamesDocument } from '../../generated/console/graphql.js';
import { useCanEdit } from '../shell/viewer.js';
import { useAnswer } from './queries.js';

export function useSourceNames(): string[] {
  return useAnswer(NamesDocument, {}).data?.eventSources.nodes.map(({ name }) => name) ?? [];
}

/** Undefined until they have come, and for a key that may not list them. */
export function useSecretNames(): string[] | undefined {
  return useAnswer(SecretNamesDocument, {}, { pause: !useCanEdit() }).data?.secrets.map(({ name }) => name);
}

export function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let suffix = 2; taken.includes(name); suffix++) name = `${wanted}-${suffix}`;
  return name;
}
