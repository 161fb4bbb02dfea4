import { useState } from 'react';
import { SourceAddressDocument } from '../../generated/console/graphql.js';
import type { Json, JsonObject } from '../../model/json/json.js';
import { usePreview } from '../api/queries.js';
import { isSame, objectOf, withKey } from '../forms/json.js';
import type { SourceKind } from '../forms/kinds.js';

interface Address {
  text: string;
  type: (text: string) => void;
  /** The server has yet to read it. */
  isPending: boolean;
  error: string | undefined;
  /** One that would suit the source. */
  name: string | undefined;
  configuration: JsonObject;
  configure: (configuration: JsonObject) => void;
}

/** A new source's settings: those that a pasted address gives, under those that were typed or emptied by hand. */
export function useAddress({ sourceType, service }: SourceKind, preset: JsonObject): Address {
  const [text, type] = useState('');
  const [byHand, setByHand] = useState<Record<string, Json | undefined>>(preset);
  const isGiven = text.trim() !== '';
  const { data, error, isCurrent } = usePreview(SourceAddressDocument, isGiven ? { sourceType, address: text } : null);
  const read = isGiven ? data?.readSourceAddress : undefined;
  const configuration = Object.entries(byHand).reduce(
    (all, [key, value]) => withKey(all, key, value),
    objectOf(read?.configuration),
  );
  return {
    text,
    type,
    isPending: isGiven && !isCurrent,
    error:
      isGiven && isCurrent && !read ? (error ?? `Expected an address such as ${service?.exampleAddress}`) : undefined,
    name: read?.name,
    configuration,
    configure(next) {
      const changed = Object.keys({ ...configuration, ...next }).filter(
        (key) => !isSame(next[key] ?? null, configuration[key] ?? null),
      );
      setByHand({ ...byHand, ...Object.fromEntries(changed.map((key) => [key, next[key]])) });
    },
  };
}
