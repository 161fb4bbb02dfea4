import { EnvelopArmorPlugin } from '@escape.tech/graphql-armor';
import { GraphQLError, type ExecutionResult } from 'graphql';
import {
  createYoga,
  isAsyncIterable,
  mapAsyncIterator,
  type GraphQLParams,
  type Plugin,
  type YogaServerInstance,
} from 'graphql-yoga';
import type { Types } from '../graphql/builder.js';
import type { App } from '../graphql/context.js';
import { publicError } from '../graphql/errors.js';
import { stringifyResult } from '../graphql/rawJson.js';
import { schema } from '../graphql/schema.js';
import { messageOf } from '../model/errors.js';
import { parseJson } from '../model/json.js';
import { LIMITS } from '../model/limits.js';

export type Yoga = YogaServerInstance<Types['Context'], object>;

/** Room for the request's own levels around a JSON value that is nested as deep as allowed. */
export const REQUEST_DEPTH = LIMITS.jsonDepth + 10;

/** Reads and writes JSON so that integers past 2^53 are not rounded on the way. */
function exactJson(): Plugin {
  const withStringify = (result: ExecutionResult): ExecutionResult =>
    Object.assign(result, { stringify: stringifyResult });
  return {
    onRequestParse({ request, setRequestParser }) {
      if (request.method !== 'POST' || !/^application\/json\b/i.test(request.headers.get('content-type') ?? '')) return;
      setRequestParser(async () => {
        try {
          return parseJson(await request.text(), REQUEST_DEPTH) as GraphQLParams;
        } catch (error) {
          throw new GraphQLError(messageOf(error), { extensions: { code: 'BAD_REQUEST', http: { status: 400 } } });
        }
      });
    },
    onExecutionResult(execution) {
      const { result } = execution;
      if (result)
        execution.setResult(isAsyncIterable(result) ? mapAsyncIterator(result, withStringify) : withStringify(result));
    },
  };
}

export function createApi({ log }: App): Yoga {
  return createYoga<Types['Context']>({
    schema,
    plugins: [
      exactJson(),
      EnvelopArmorPlugin({
        maxDepth: { n: LIMITS.queryDepth },
        maxAliases: { n: LIMITS.queryAliases },
        maxTokens: { n: LIMITS.queryTokens },
        maxDirectives: { n: LIMITS.queryAliases },
        costLimit: { maxCost: LIMITS.queryCost, depthCostFactor: 1 },
        // Only key holders get this far, and the schema is public.
        blockFieldSuggestion: { enabled: false },
      }),
    ],
    maskedErrors: { maskError: (error) => publicError(error, log) },
    cors: false,
    graphiql: false,
    landingPage: false,
    multipart: false,
    logging: false,
  });
}
