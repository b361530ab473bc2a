import { type SQL, sql } from 'drizzle-orm'
import { inTransit, partnerFloat, receivable, suspense, unmatchedSettlements, vault } from '../chart.ts'
import type { StepName } from '../transfers/transfer.ts'

// What the transfers say that the ledger should hold, as rows of (sequence, name, currency, amount). Debits are positive.

const transfers = sql`gateway.progress p join gateway.transfer t using (sequence)`
const isOpen = sql`p.status in ('processing', 'in_review', 'compensating', 'compensation_failed')`

/** Going forward, a transfer's step is the next to do. Unwinding, it is the next to undo. */
const hasDone = (step: StepName): SQL =>
  sql`(p.step > ${step} or (p.step = ${step} and p.status in ('compensating', 'compensation_failed')))`

/** The accounts that are empty unless a transfer has stopped on its way through them. */
export const isTransitAccount = sql`(name in (${inTransit}, ${suspense}) or starts_with(name, ${partnerFloat('')}))`

export const transitClaims = sql`
  select sequence, claim.name, claim.currency, claim.amount from ${transfers}, lateral (values
    (${hasDone('reserve')} and not ${hasDone('swap')}, ${inTransit}, t.send_currency, -t.principal),
    (${hasDone('swap')} and not ${hasDone('settle')}, ${inTransit}, 'USDC', -t.usdc),
    (${hasDone('settle')}, ${inTransit}, t.receive_currency, -t.receive),
    (${hasDone('settle')}, ${partnerFloat('')} || t.partner, t.receive_currency, t.receive)
  ) claim(applies, name, currency, amount)
  where ${isOpen} and claim.applies
  union all
  select sequence, ${suspense}, t.send_currency, -t.send
  from gateway."case" c join gateway.transfer t on t.id = c.transfer_id
  where c.kind = 'return_in_suspense' and c.status = 'open'`

/** The sender's money is held until it is reserved, and the vault's until it is paid. */
export const holdClaims = sql`
  select sequence, a.name, a.currency, t.send as amount
  from ${transfers} join ledger.account a on a.id = t.account where ${isOpen} and not ${hasDone('reserve')}
  union all
  select sequence, ${vault}, 'USDC', t.usdc from ${transfers} where ${isOpen} and p.log_index is null`

/** A partner owes the USDC of each transfer that was returned, or unwound past its settlement. */
export const debtClaims = sql`
  select sequence, ${receivable('')} || t.partner as name, 'USDC' as currency, t.usdc as amount from ${transfers}
  where p.status = 'returned'
    or (p.status in ('compensating', 'compensation_failed', 'compensated') and p.log_index is not null and p.step < 'settle')`

export const isOwedAccount = sql`(name = ${unmatchedSettlements} or starts_with(name, ${receivable('')}))`

/** Repayments and foreign settlements are booked in sums, so these claims name no transfer. */
export const owedClaims = sql`
  select null::bigint as sequence, ${receivable('')} || partner as name, 'USDC' as currency, outstanding as amount
  from gateway.receivable where outstanding > 0
  union all
  select null, ${unmatchedSettlements}, 'USDC', f.usdc from gateway.foreign_payment f
  where not exists (
    select from ${transfers} where t.id = f.transfer_id and p.settlement = f.settlement and p.log_index = f.log_index
  )`
