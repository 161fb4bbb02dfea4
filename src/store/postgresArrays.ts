// PostgreSQL's binary form of an array. The text form would escape every quote in every payload, and undo it again.
import pg from 'pg';
import type { ColumnType, Value } from './database.js';

const { INT8, FLOAT8, TEXT } = pg.types.builtins;

interface Element {
  name: string;
  oid: number;
  size: (value: string | number) => number;
  /** Returns the offset after the value. */
  write: (buffer: Buffer, value: string | number, offset: number) => number;
}

export const ELEMENTS: Record<ColumnType, Element> = {
  int: {
    name: 'bigint',
    oid: INT8,
    size: () => 8,
    write: (buffer, value, offset) =>
      buffer.writeUInt32BE(Number(value) >>> 0, buffer.writeInt32BE(Math.floor(Number(value) / 2 ** 32), offset)),
  },
  float: {
    name: 'float8',
    oid: FLOAT8,
    size: () => 8,
    write: (buffer, value, offset) => buffer.writeDoubleBE(Number(value), offset),
  },
  text: {
    name: 'text',
    oid: TEXT,
    size: (value) => Buffer.byteLength(String(value)),
    write: (buffer, value, offset) => offset + buffer.write(String(value), offset),
  },
};

export function binaryArray(type: ColumnType, values: readonly Value[]): Buffer {
  const { oid, size, write } = ELEMENTS[type];
  let total = 20;
  for (const value of values) total += 4 + (value === null ? 0 : size(value));
  const buffer = Buffer.allocUnsafe(total);
  let offset = 0;
  // Dimensions, whether there are nulls, the element type, the length and the first index.
  for (const field of [1, 1, oid, values.length, 1]) offset = buffer.writeInt32BE(field, offset);
  for (const value of values) {
    const end = value === null ? offset + 4 : write(buffer, value, offset + 4);
    buffer.writeInt32BE(value === null ? -1 : end - offset - 4, offset);
    offset = end;
  }
  return buffer;
}
