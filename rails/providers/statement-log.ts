// A statement kept in an adapter's store, for a provider whose own records are not a list that only grows.
import { type Currency, money } from '../../ledger/money.ts'
import type { RailStore, RejectionCode, StatementLine, StatementPage } from '../rail.ts'

/** A statement line as JSON. Amounts are in minor units. */
export type LoggedLine = { key: string; amount: string; receipt: string; at: string } & (
  | { kind: 'paid' | 'fee' }
  | { kind: 'returned'; code: RejectionCode; nativeCode: string; charge?: string }
)

const linesPerValue = 10
const valuesPerPage = 200

/**
 * Positions must be written in order. Writing the same lines at a position again changes nothing. Where one store holds
 * several statements, `prefix` tells them apart.
 */
export async function writeLines(store: RailStore, position: number, lines: LoggedLine[], prefix = ''): Promise<void> {
  for (let start = 0; start < lines.length; start += linesPerValue) {
    const name = `${prefix}lines:${String(position).padStart(12, '0')}${String(start).padStart(7, '0')}`
    await store.set(name, lines.slice(start, start + linesPerValue))
  }
}

export async function readLines(
  store: RailStore,
  cursor: string | null,
  currency: Currency,
  prefix = '',
): Promise<StatementPage> {
  const listed = await store.list<LoggedLine[]>(`${prefix}lines:`, { after: cursor ?? undefined })
  const values = listed.slice(0, valuesPerPage)
  const lineOf = (line: LoggedLine): StatementLine => {
    const read = { amount: money(BigInt(line.amount), currency), at: new Date(line.at) }
    if (line.kind !== 'returned') return { ...line, ...read }
    return { ...line, ...read, charge: line.charge ? money(BigInt(line.charge), currency) : undefined }
  }
  return { lines: values.flatMap(({ value }) => value.map(lineOf)), cursor: values.at(-1)?.name ?? cursor }
}
