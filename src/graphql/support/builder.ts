import SchemaBuilder, { type InputFieldBuilder } from '@pothos/core';
import RelayPlugin from '@pothos/plugin-relay';
import type { Json } from '../../model/json/json.js';
import type { Context } from './context.js';

export interface Types {
  Context: {
    /** Yoga copies a context's own keys into an object of its own, so ours travels under one key. */
    api: Context;
    /** Over HTTP, Yoga adds the request, whose signal aborts when the client hangs up. */
    request?: Request;
  };
  DefaultFieldNullability: false;
  DefaultEdgesNullability: false;
  DefaultNodeNullability: false;
  Scalars: {
    ID: { Input: string; Output: string | number };
    JSON: { Input: Json; Output: unknown };
    /** Epoch milliseconds. */
    DateTime: { Input: number; Output: number };
  };
}

export type SchemaTypes = PothosSchemaTypes.ExtendDefaultTypes<Types>;
export type InputFields = InputFieldBuilder<SchemaTypes, 'InputObject'>;

export const builder = new SchemaBuilder<Types>({
  plugins: [RelayPlugin],
  defaultFieldNullability: false,
  relay: {
    nodeQueryOptions: false,
    nodesQueryOptions: false,
    nodesOnConnection: { description: 'The items of this page.' },
    edgesFieldOptions: { nullable: false, description: 'The items of this page, each with its cursor.' },
    nodeFieldOptions: { nullable: false, description: 'The item.' },
    cursorFieldOptions: { description: 'Pass it as `after` for the items that follow this one.' },
    pageInfoFieldOptions: { description: 'Where this page lies in the whole list.' },
    pageInfoTypeOptions: { description: 'Where a page lies in the whole list.' },
    hasNextPageFieldOptions: { description: 'Whether there may be more after this page.' },
    hasPreviousPageFieldOptions: { description: 'Whether this page was asked for with `after`.' },
    startCursorFieldOptions: { description: 'The cursor of the first item.' },
    endCursorFieldOptions: { description: 'Pass it as `after` for the next page.' },
  },
});

builder.queryType({ description: 'Reads. They need a read, operate or admin key.' });
builder.mutationType({ description: 'Changes. They need an admin key, except where a field says otherwise.' });
builder.subscriptionType({ description: 'Live results, over graphql-ws or server-sent events.' });
