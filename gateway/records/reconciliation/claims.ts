import { type SQL, sql } from 'drizzle-orm'
import { anyOf, type Currency } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { blockedFunds, inTransit, partnerFloat, receivable, suspense, unmatchedSettlements, vault } from '../chart.ts'
import type { StepName } from '../transfers/timeline.ts'
import { breaksPerKindMax } from './break.ts'

// What the transfers say that the ledger should hold, as rows of (sequence, name, currency, amount). Debits are positive.

const transfers = sql`gateway.progress p join gateway.transfer t using (sequence)`
const isAmong = (sequences: number[]): SQL => sql`sequence = ${anyOf(sequences, 'bigint')}`
const isOpen = sql`p.status in ('processing', 'in_review', 'compensating', 'compensation_failed')`

const returnedShare = (of: 'principal' | 'usdc'): SQL =>
  sql.raw(`coalesce((p.details #>> '{returned,${of}}')::bigint, 0)`)

/** Posted adjustments `a`, each with the case `c` that it answers. */
const answers = sql`
  gateway.adjustment a join gateway."case" c on c.id = substr(a.case_id, 6)::bigint and a.status = 'posted'`

/** `order` is the saga's. Going forward, a transfer's step is the next to do. Unwinding, it is the next to undo. */
const hasDone = (order: StepName[], step: StepName): SQL =>
  sql`(p.step in ${order.slice(order.indexOf(step) + 1)} or (p.step = ${step} and p.status in ('compensating', 'compensation_failed')))`

/** The accounts that are empty unless a transfer has stopped on its way through them. */
export const isTransitAccount = sql`(name in (${inTransit}, ${suspense}, ${blockedFunds}) or starts_with(name, ${partnerFloat('')}))`

export const transitClaims = (order: StepName[]): SQL => sql`
  select sequence, claim.name, claim.currency, claim.amount from ${transfers}, lateral (values
    (${hasDone(order, 'reserve')} and not ${hasDone(order, 'swap')}, ${inTransit}, t.send_currency, -t.principal),
    (${hasDone(order, 'swap')} and not ${hasDone(order, 'settle')}, ${inTransit}, 'USDC', -t.usdc),
    (${hasDone(order, 'settle')}, ${inTransit}, t.receive_currency, -t.receive),
    (${hasDone(order, 'settle')}, ${partnerFloat('')} || t.partner, t.receive_currency, t.receive)
  ) claim(applies, name, currency, amount)
  where ${isOpen} and claim.applies
  union all
  select sequence, ${suspense}, t.send_currency, ${returnedShare('principal')} - t.send
  from gateway."case" c join gateway.transfer t on t.id = c.transfer_id join gateway.progress p using (sequence)
  where c.kind = 'return_in_suspense' and c.status = 'open'
  union all
  select sequence, ${blockedFunds}, t.send_currency, -(p.details ->> 'blockedAmount')::bigint
  from gateway."case" c join gateway.transfer t on t.id = c.transfer_id join gateway.progress p using (sequence)
  where c.kind = 'funds_blocked' and c.status = 'open' and p.details ? 'blockedAmount'`

/** The sender's money is held until it is reserved, and the vault's until it is paid. */
export const holdClaims = (order: StepName[]): SQL => sql`
  select sequence, a.name, a.currency, t.send as amount
  from ${transfers} join ledger.account a on a.id = t.account where ${isOpen} and not ${hasDone(order, 'reserve')}
  union all
  select sequence, ${vault}, 'USDC', t.usdc from ${transfers} where ${isOpen} and p.log_index is null`

/** A partner owes the USDC of each transfer that was returned, or unwound past its settlement, and its share of a part. */
export const debtClaims = (order: StepName[], sequences: number[]): SQL => sql`
  select sequence, ${receivable('')} || t.partner as name, 'USDC' as currency, t.usdc as amount from ${transfers}
  where ${isAmong(sequences)} and (p.status = 'returned'
    or (p.status in ('compensating', 'compensation_failed', 'compensated', 'rejected') and p.log_index is not null and not ${hasDone(order, 'settle')}))
  union all
  select sequence, ${receivable('')} || t.partner, 'USDC', ${returnedShare('usdc')} from ${transfers}
  where ${isAmong(sequences)} and p.status = 'completed' and p.details ? 'returned'`

export const isOwedAccount = sql`(name = ${unmatchedSettlements} or starts_with(name, ${receivable('')}))`

/** Repayments and foreign settlements are booked in sums, so these claims name no transfer. Written-off ones are left out. */
export const owedClaims = sql`
  select null::bigint as sequence, ${receivable('')} || partner as name, 'USDC' as currency, outstanding as amount
  from gateway.receivable where outstanding > 0
  union all
  select null, ${unmatchedSettlements}, 'USDC', f.usdc from gateway.foreign_payment f
  where not exists (
    select from ${transfers} where t.id = f.transfer_id and p.settlement = f.settlement and p.log_index = f.log_index
  ) and not exists (
    select from ${answers} where c.transfer_id = f.transfer_id and starts_with(c.evidence ->> 'kind', 'settlement_')
      and a.entries @> ${JSON.stringify([{ account: unmatchedSettlements }])}::text::jsonb
  )`

export type Gap = {
  id: string | null
  sequence: string | null
  name: string
  currency: Currency
  expected: string
  actual: string
}

export const holds = sql`select subject, name, currency, amount from ledger.hold join ledger.account on id = account`

export const debtsOf = (sequences: number[]): SQL => sql`
  select sequence, ${receivable('')} || r.partner, 'USDC', r.usdc
  from gateway.receivable r join gateway.transfer t on t.id = r.transfer_id where ${isAmong(sequences)}`

export const balancesOf = (accounts: SQL): SQL =>
  sql`select null::bigint, name, currency, balance from ledger.balance where ${accounts}`

/** An adjustment counts for the transfer of the case that it answers. */
export const entriesOf = (accounts: SQL, sequences: number[]): SQL => sql`
  select subject, name, currency, amount
  from (
    select subject, unnest(accounts) as id, unnest(amounts) as amount from ledger.journal
    where subject = ${anyOf(sequences, 'bigint')}
    union all
    select sequence, unnest(accounts), unnest(amounts) from ${answers}, lateral (
      select sequence, accounts, amounts from gateway.transfer t, ledger.journal
      where t.id = c.transfer_id and journal.id = a.journal limit 1
    ) answered where ${isAmong(sequences)}
  ) entry
  join ledger.account using (id) where ${accounts}`

export const claimsOf = (claims: SQL, sequences: number[]): SQL =>
  sql`select * from (${claims}) claim where ${isAmong(sequences)}`

export const inTotal = (claims: SQL): SQL => sql`select null::bigint, name, currency, amount from (${claims}) claim`

/** Compares two sets of (sequence, name, currency, amount). It is one statement, so both are seen at one moment. */
export function findGaps(db: Database, claimed: SQL, found: SQL): Promise<Gap[]> {
  return db.execute<Gap>(sql`
    select (select id from gateway.transfer t where t.sequence = sides.sequence), sequence, name, currency,
      sum(expected) as expected, sum(actual) as actual
    from (
      select sequence, name, currency, amount as expected, 0 as actual
      from (${claimed}) claimed(sequence, name, currency, amount)
      union all
      select sequence, name, currency, 0, amount from (${found}) found(sequence, name, currency, amount)
    ) sides
    group by sequence, name, currency having sum(expected) <> sum(actual)
    order by sequence, name, currency limit ${breaksPerKindMax + 1}`)
}

/** The sequences of the transfers after `after`, in order. */
export async function sequencesAfter(db: Database, after: number, limit: number): Promise<number[]> {
  const [row] = await db.execute<{ sequences: number[] | null }>(sql`
    select json_agg(sequence) as sequences
    from (select sequence from gateway.transfer where sequence > ${after} order by sequence limit ${limit}) page`)
  return row?.sequences ?? []
}

export async function openSequences(db: Database): Promise<number[]> {
  const [row] = await db.execute<{ sequences: number[] | null }>(
    sql`select json_agg(sequence) as sequences from gateway.progress p where ${isOpen}`,
  )
  return row?.sequences ?? []
}

/** The transfers that have passed `settle` with no mined settlement. The check of the chain would never look for them. */
export function settledNowhere(
  db: Database,
  sequences: number[],
): Promise<{ id: string; sequence: string; usdc: string }[]> {
  return db.execute<{ id: string; sequence: string; usdc: string }>(sql`
    select id, sequence, usdc from ${transfers}
    where ${isAmong(sequences)} and (p.step = 'payout' or p.log_index is not null) and not exists (
      select from gateway.settlement s where s.id = p.settlement and s.status in ('confirmed', 'foreign', 'lost'))`)
}

/** Makes a transfer's holds what it needs now. The caller has locked it. */
export async function repairHolds(tx: Database, order: StepName[], sequence: number): Promise<void> {
  const needed = sql`
    select id, amount from (${claimsOf(holdClaims(order), [sequence])}) claim join ledger.account using (name, currency)`
  await tx.execute(sql`delete from ledger.hold where subject = ${sequence} and (account, amount) not in (${needed})`)
  await tx.execute(sql`
    insert into ledger.hold (subject, account, amount) select ${sequence}, id, amount from (${needed}) needed
    on conflict do nothing`)
}
