import { InputError } from '../../model/errors.js';
import { configure, type Edit } from '../../pipeline/catalog/configure.js';
import type { Integration, Source } from '../../pipeline/catalog/resources.js';
import type { Services } from '../../pipeline/services.js';
import { publicId } from '../lookup.js';
import type { Editor } from './patch.js';

interface Changed<Item extends Source | Integration> {
  /** Null deletes it. */
  definition: Item['definition'] | null;
  ownSecret?: string;
}

/** Refuses a change that was made from an older revision, which would silently undo someone else's. */
function expectRevision({ name, row: { revision } }: Source | Integration, expected: number | null | undefined): void {
  if (expected == null || expected === revision) return;
  const message = `"${name}" is now at revision ${revision}, not ${expected}: someone else has changed it. Load it again.`;
  throw new InputError(message, ['expectedRevision']);
}

/** Runs one change to an existing source or integration, and returns it as it is afterwards. */
export async function editResource<Item extends Source | Integration>(
  services: Services,
  editor: Editor,
  find: (services: Services, idOrName: string, deletedToo?: boolean) => Item,
  idOrName: string,
  change: (item: Item) => Changed<Item> | Promise<Changed<Item>>,
): Promise<Item> {
  let id = idOrName;
  await configure(services, editor, async () => {
    const item = find(services, idOrName);
    expectRevision(item, editor.expectedRevision);
    id = publicId(item);
    return { edits: [{ kind: item.row.kind, name: item.name, ...(await change(item)) } as Edit] };
  });
  return find(services, id, true);
}
