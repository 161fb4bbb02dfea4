// What a consumer says of its run, by whichever way it comes.
import type { Report } from './delivery.js';
import { InputError } from './errors.js';
import { LARGEST_COST, toMillionths } from './money.js';
import { storable, truncate } from './text.js';
import { webUrl } from './webUrl.js';

const TEXT_LENGTH = 2000;

export function isCost(cost: unknown): cost is number {
  return typeof cost === 'number' && cost >= 0 && cost <= LARGEST_COST;
}

/** The link is shown in pages and comments, so it is a web address in its normal form. */
function linkOf(url: unknown): string {
  const link = webUrl(url)?.href;
  if (link && link.length <= TEXT_LENGTH) return link;
  throw new InputError(`Expected an address of up to ${TEXT_LENGTH} characters that starts with https:// or http://.`, [
    'url',
  ]);
}

export function readReport({ cost, url, summary }: { cost?: unknown; url?: unknown; summary?: unknown }): Report {
  if (cost != null && !isCost(cost)) throw new InputError(`Expected a number from 0 to ${LARGEST_COST}.`, ['cost']);
  if (summary != null && typeof summary !== 'string') throw new InputError('Expected text.', ['summary']);
  return {
    cost: cost == null ? null : toMillionths(cost),
    url: url == null || url === '' ? null : linkOf(url),
    summary: summary ? storable(truncate(summary, TEXT_LENGTH)) : null,
  };
}
