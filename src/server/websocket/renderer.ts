import { execute, Kind, print, visit, type DocumentNode, type ExecutionArgs, type ExecutionResult } from 'graphql';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import type { Types } from '../../graphql/support/builder.js';
import { Context } from '../../graphql/support/context.js';
import { publicError } from '../../graphql/support/errors.js';
import { stringifyResult } from '../../graphql/support/rawJson.js';
import { oncePer } from '../../lib/maps.js';
import { stringifyJson } from '../../model/json/json.js';

export type Operation = ExecutionArgs & { contextValue: Types['Context'] };

export function resultText(result: ExecutionResult, log: Logger): string {
  return stringifyResult(
    result.errors ? { ...result, errors: result.errors.map((error) => publicError(error, log)) } : result,
  );
}

/** Executes and serialises a subscription's selection once for each item, however many subscribers share it. */
export class Renderer {
  readonly #operation: Operation;
  readonly #texts = new WeakMap<object, string | Promise<string>>();

  constructor(operation: Operation) {
    this.#operation = operation;
  }

  /**
   * Gives a promise only when the selection has to read from the store. A text is kept only for `shared` items, because
   * V8 moves a weak map's values to the old heap, which a long catch-up would fill.
   */
  render(items: readonly object[], shared: boolean): string[] | Promise<string[]> {
    let context: Types['Context'] | undefined;
    const texts = items.map((item) => {
      const known = this.#texts.get(item);
      if (known !== undefined) return known;
      const { app, principal } = this.#operation.contextValue.api;
      const result = execute({
        ...this.#operation,
        rootValue: item,
        contextValue: (context ??= { api: new Context(app, principal) }),
      });
      const text = 'then' in result ? result.then((later) => resultText(later, app.log)) : resultText(result, app.log);
      if (shared) this.#texts.set(item, text);
      return text;
    });
    return texts.every((text) => typeof text === 'string') ? texts : Promise.all(texts.map(async (text) => text));
  }
}

/** What a document selects, without the subscription's own arguments: those choose the items, not how they look. */
const shapeOf = oncePer((document: DocumentNode): { text: string; variables: string[] } => {
  const variables: string[] = [];
  const selection = visit(document, {
    OperationDefinition: (operation) => {
      const selections = operation.selectionSet.selections.map((root) =>
        root.kind === Kind.FIELD ? { ...root, arguments: [] } : root,
      );
      return { ...operation, selectionSet: { ...operation.selectionSet, selections } };
    },
    // Kept for its default value, but not walked: only a variable that is used counts.
    VariableDefinition: () => false,
    Variable: ({ name }) => void variables.push(name.value),
  });
  return { text: print(selection), variables };
});

/** Gives subscriptions that would get the same text the same renderer. */
export class Renderers {
  readonly #shared = new LRUCache<string, Renderer>({
    maxSize: 4 * 1024 * 1024,
    sizeCalculation: (_, key) => key.length + 1024,
  });

  for(operation: Operation): Renderer {
    const { document, operationName, variableValues, contextValue } = operation;
    const { text, variables } = shapeOf(document);
    const values = variables.map((name) => ({ value: variableValues?.[name] }));
    const key = stringifyJson([contextValue.api.principal.role, operationName, text, values]);
    let renderer = this.#shared.get(key);
    if (!renderer) this.#shared.set(key, (renderer = new Renderer(operation)));
    return renderer;
  }
}
