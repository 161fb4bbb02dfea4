import stringWidth from 'string-width';
import { truncate } from '../../model/text.js';
import { note, print, printable } from './output.js';

type Cell = string | number | null | undefined;

/** One long value must not push the last column out of sight in every row. */
const LONGEST_CELL = 100;

function printRows(rows: readonly Cell[][]): void {
  const texts = rows.map((row) =>
    row.map((cell, column) => {
      const text = printable(String(cell ?? '') || '-');
      return column === row.length - 1 ? text : truncate(text, LONGEST_CELL);
    }),
  );
  const widths: number[] = [];
  for (const row of texts) {
    for (const [column, text] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(text));
  }
  const padded = (text: string, column: number): string => text + ' '.repeat((widths[column] ?? 0) - stringWidth(text));
  for (const row of texts) print([...row.slice(0, -1).map(padded), row.at(-1)].join('  '));
}

/** A row for each item, under its keys as headings. With no items, it says `whenEmpty`. */
export function printTable(items: readonly Record<string, Cell>[], whenEmpty: string): void {
  if (!items[0]) return note(whenEmpty);
  printRows([Object.keys(items[0]).map((key) => key.toUpperCase()), ...items.map((item) => Object.values(item))]);
}

/** A line for each field that has a value. */
export function printFields(fields: Record<string, Cell>): void {
  printRows(Object.entries(fields).filter(([, value]) => value != null && value !== ''));
}
