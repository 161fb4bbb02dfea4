import { Group, Table, type TableTdProps } from '@mantine/core';
import type { ReactNode } from 'react';

export function ActionsCell({ children }: { children: ReactNode }): ReactNode {
  return (
    <Table.Td py={4} className="actions">
      <Group gap={4} justify="end" wrap="nowrap">
        {children}
      </Group>
    </Table.Td>
  );
}

interface Props<Row, Column extends string> {
  rows: readonly Row[];
  /** The content of a row, by the heading of each column. `Actions` is for its buttons. */
  cells: (row: Row) => Record<Column, ReactNode>;
  cellProps?: Partial<Record<NoInfer<Column>, TableTdProps>>;
  /** For rows with state, such as an open dialog, which must follow its row when the list changes. */
  keyOf?: (row: Row) => string;
  /** Shown in place of a table with no rows. */
  empty?: ReactNode;
  minWidth?: number;
  maxHeight?: number;
}

/** It scrolls sideways when it has less room than `minWidth`. On a phone each row is a block of labelled values. */
export function DataTable<Row, Column extends string>(props: Props<Row, Column>): ReactNode {
  const { rows, cells, cellProps, keyOf, empty, minWidth = 640, maxHeight } = props;
  if (rows.length === 0) return empty;
  return (
    <Table.ScrollContainer className="data-table" minWidth={minWidth} maxHeight={maxHeight} type="native">
      <Table stickyHeader={maxHeight !== undefined}>
        <Table.Thead>
          <Table.Tr>
            {Object.keys(cells(rows[0]!)).map((column) => (
              <Table.Th key={column} ta={column === 'Actions' ? 'end' : undefined}>
                {column}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, index) => (
            <Table.Tr key={keyOf?.(row) ?? index}>
              {Object.entries<ReactNode>(cells(row)).map(([column, content]) =>
                column === 'Actions' ? (
                  <ActionsCell key={column}>{content}</ActionsCell>
                ) : (
                  <Table.Td key={column} data-label={column} {...cellProps?.[column as Column]}>
                    {content}
                  </Table.Td>
                ),
              )}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}
