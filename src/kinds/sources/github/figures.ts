// The size of pull requests' diffs. GitHub can fail for good to work one out, so they are asked for apart from the rest.
import { askPartly, type Reading } from './ask.js';
import { TooHeavyError } from './failures.js';
import type { Figures, ItemName } from './nodes.js';
import { FIGURES } from './queries.js';

/** A single failure may be a passing one. */
const TRIES_ALONE = 2;

/** There may be 100 `pulls`. Those of which GitHub cannot tell are null, or left out. */
async function figuresOf(reading: Reading, pulls: ItemName[], tries = 1): Promise<[id: string, Figures | null][]> {
  try {
    type Data = { nodes: (Figures | null)[] };
    const ids = pulls.map(({ id }) => id);
    const { data, refused } = await askPartly<Data>(reading, FIGURES, { ids }, ({ path }) => path?.length === 3);
    for (const [, index] of refused) warn(reading, pulls[Number(index)]);
    return ids.map((id, index) => [id, data.nodes[index] ?? null]);
  } catch (error) {
    if (!(error instanceof TooHeavyError)) throw error;
  }
  if (pulls.length > 1) {
    const half = Math.ceil(pulls.length / 2);
    return [...(await figuresOf(reading, pulls.slice(0, half))), ...(await figuresOf(reading, pulls.slice(half)))];
  }
  if (tries < TRIES_ALONE) return figuresOf(reading, pulls, tries + 1);
  warn(reading, pulls[0]);
  return [];
}

function warn({ warnings, stream }: Reading, pull: ItemName | undefined): void {
  warnings.add(`GitHub gave no figures for the diff of ${stream}#${pull?.number}, so they are null.`);
}

/** By node id. */
export async function readFigures(reading: Reading, items: ItemName[]): Promise<Map<string, Figures | null>> {
  const pulls = items.filter(({ __typename }) => __typename === 'PullRequest');
  const found = new Map<string, Figures | null>();
  for (let start = 0; start < pulls.length; start += 100) {
    for (const [id, figures] of await figuresOf(reading, pulls.slice(start, start + 100))) found.set(id, figures);
  }
  return found;
}
