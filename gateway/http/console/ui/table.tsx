/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { Child } from 'hono/jsx'
import { pageOf, pageQuery } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import { readQuery } from '../read-input.ts'
import { Empty } from './blocks.tsx'
import type { Html } from './html.ts'

/** `number` aligns to the right. */
export type Column<Row> = [heading: string, cell: (row: Row) => Child, kind?: 'number']

interface TableProps<Row> {
  label: string
  rows: Row[]
  columns: Column<Row>[]
  empty?: Child
  /** Classes that say how its rows fold on a phone. By default each cell has a line, after its heading. */
  layout?: string
  /** One cell for each column. */
  totals?: Child[]
}

export function Table<Row>({ label, rows, columns, empty, layout = 'labelled', totals }: TableProps<Row>): Html {
  if (rows.length === 0) return <Empty>{empty}</Empty>
  const labelOf = (heading: string): string | undefined => (layout === 'labelled' ? heading : undefined)
  return (
    <section class="scroll" aria-label={label} tabindex={0}>
      <table class={layout}>
        <thead>
          <tr>
            {columns.map(([heading, , kind]) => (
              <th scope="col" class={kind}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map(([heading, cell, kind]) => (
                <td class={kind} data-label={labelOf(heading)}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
        {totals && (
          <tfoot>
            <tr>
              {columns.map(([heading, , kind], index) => (
                <td class={kind} data-label={index > 0 ? labelOf(heading) : undefined}>
                  {totals[index]}
                </td>
              ))}
            </tr>
          </tfoot>
        )}
      </table>
    </section>
  )
}

const rowsPerPage = 50

/** A cursor leads only to the next page, so the URL keeps the earlier pages' cursors for the link back. */
const trailLengthMax = 100

/** Reads the page that the address asks for, by default newest first, and gives the links to its neighbours. */
export async function paged<Row>(
  context: ConsoleContext,
  read: (page: { before?: number; limit: number }) => Promise<Row[]>,
  cursorOf: (row: Row) => number,
  links: { first: string; next: string; path: string; size?: number } = { first: 'Newest', next: 'Older', path: '' },
): Promise<{ rows: Row[]; hasMore: boolean; pager: Child }> {
  const { cursor } = readQuery(context, { cursor: pageQuery.cursor })
  const { data, next_cursor: next } = await pageOf(
    { cursor, limit: links.size ?? rowsPerPage },
    read,
    cursorOf,
    (row) => row,
  )
  const trail = context.req.query('trail')?.split('-').filter(Boolean) ?? []
  const at = (position = '', before: unknown[] = []): string =>
    `${links.path}?${new URLSearchParams({ ...context.req.query(), cursor: position, trail: before.slice(-trailLengthMax).join('-') })}`
  const pager = (cursor !== undefined || next) && (
    <nav class="pager" aria-label="Pages">
      {cursor !== undefined && <a href={at()}>{links.first}</a>}
      {cursor !== undefined && context.req.query('trail') !== undefined && (
        <a rel="prev" href={at(trail.at(-1), trail.slice(0, -1))}>
          ← Previous
        </a>
      )}
      {next && (
        <a rel="next" href={at(next, cursor === undefined ? [] : [...trail, cursor])}>
          {links.next} →
        </a>
      )}
    </nav>
  )
  return { rows: data, hasMore: next !== null, pager }
}
