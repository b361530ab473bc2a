import { sql } from 'drizzle-orm'
import { bigint, boolean, integer, primaryKey, text } from 'drizzle-orm/pg-core'
import { unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { gateway } from '../schema.ts'
import { attemptStates } from './payout.ts'
import type { Transfer } from './transfer.ts'

export const attemptState = gateway.enum('attempt_state', attemptStates)

/** A row is written only by a commit that has locked its transfer. Its key follows from the transfer's id and `number`. */
export const attempts = gateway.table(
  'attempt',
  {
    sequence: bigint({ mode: 'number' }).notNull(),
    number: integer().notNull(),
    state: attemptState().notNull(),
    isNotCounted: boolean('is_excused'),
    provider: text().notNull(),
    receipt: text(),
    code: text(),
    nativeCode: text('native_code'),
  },
  (table) => [primaryKey({ columns: [table.sequence, table.number] })],
)

/** The attempts of the transfer whose progress is `p`, as JSON. It is null if there are none, as before the payout step. */
export const attemptsSql = `case when p.status <> 'processing' or p.step = 'payout' then (
  select json_strip_nulls(json_agg(json_build_object(
    'number', number, 'provider', a.provider, 'state', state, 'receipt', a.receipt,
    'code', code, 'nativeCode', native_code, 'isNotCounted', is_excused) order by number))
  from gateway.attempt a where a.sequence = p.sequence) end`

/** Stores those that are new, or have changed. */
export async function saveAttempts(tx: Database, transfers: Transfer[]): Promise<void> {
  const rows = transfers.flatMap(({ sequence, progress, stored }) =>
    progress.attempts.filter((attempt) => !stored.attempts.includes(attempt)).map((attempt) => ({ sequence, attempt })),
  )
  if (rows.length === 0) return
  await tx.execute(sql`
    insert into gateway.attempt (sequence, number, state, is_excused, provider, receipt, code, native_code)
    select sequence, number, state::gateway.attempt_state, is_excused, provider, receipt, code, native_code
    from ${unnest('changed', rows, {
      sequence: ['bigint', (row) => row.sequence],
      number: ['int', ({ attempt }) => attempt.number],
      state: ['text', ({ attempt }) => attempt.state],
      is_excused: ['boolean', ({ attempt }) => attempt.isNotCounted ?? null],
      provider: ['text', ({ attempt }) => attempt.provider],
      receipt: ['text', ({ attempt }) => attempt.receipt ?? null],
      code: ['text', ({ attempt }) => attempt.code ?? null],
      native_code: ['text', ({ attempt }) => attempt.nativeCode ?? null],
    })}
    on conflict (sequence, number) do update set state = excluded.state, is_excused = excluded.is_excused,
      receipt = excluded.receipt, code = excluded.code, native_code = excluded.native_code`)
}
