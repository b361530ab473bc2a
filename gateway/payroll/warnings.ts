import { createHash } from 'node:crypto'
import { formatMoney, type Money, money } from '../../ledger/money.ts'
import { keyOfAccount, localDayOf, type RailName, type RailRegistry, type RecipientAccount } from '../../rails/index.ts'
import { dayOf, hourMs } from '../platform/calendar.ts'
import type { Side } from './money.ts'
import type { Finding } from './table.ts'

/** A checked and priced row. The parts of one sum share a line, and follow each other. */
export interface Payment {
  line: number
  rail: RailName
  side: Side
  send: Money
  receive: Money
  recipient: { name: string; account: RecipientAccount; savedId?: string; payeeId?: string }
  externalId: string | null
  /** The sequence of the transfer that it tries again. */
  retryOf?: number | null
}

/** An earlier transfer of the same sender that was paid, or may yet be. */
export interface EarlierTransfer {
  sequence: number
  id: string
  name: string
  rail: RailName
  account: RecipientAccount
  /** The saved recipient that it paid. */
  savedId: string | null
  payeeId: string | null
  isPaid: boolean
  send: bigint
  receive: bigint
  externalId: string | null
  createdAt: Date
}

/** An equal payment within this time gets a warning. It is shorter than a week, because weekly wages repeat. */
export const samePaymentWithinMs = 72 * hourMs

/** `noun` is what a line is called: in JSON, a row. */
export function repeatWarnings(payments: Payment[], noun = 'line'): Finding[] {
  const warnings: Finding[] = []
  const firstLines = new Map<string, number>()
  function check(line: number, field: string, value: string, code: string, thing: string): void {
    const first = firstLines.get(`${field} ${value}`)
    if (first === undefined) firstLines.set(`${field} ${value}`, line)
    else {
      const detail = `The same ${thing} is on ${noun} ${first} and ${noun} ${line}. Both will be paid.`
      warnings.push({ line, field, code, detail })
    }
  }
  for (const [index, { line, recipient, externalId }] of payments.entries()) {
    if (line === payments[index - 1]?.line) continue
    check(line, 'recipient', keyOfAccount(recipient.account), 'repeated_recipient', 'recipient')
    if (externalId) check(line, 'external_id', externalId, 'repeated_id', 'id')
  }
  return warnings
}

export function paidBeforeWarnings(payments: Payment[], earlier: EarlierTransfer[], now: Date): Finding[] {
  const byId = new Map<string | null, EarlierTransfer>()
  const byPayment = new Map<string, EarlierTransfer>()
  const byName = new Map<string, EarlierTransfer>()
  for (const transfer of earlier) {
    if (transfer.externalId) byId.set(transfer.externalId, transfer)
    for (const side of ['send', 'receive'] as const) byName.set(`${transfer.name} ${side} ${transfer[side]}`, transfer)
    if (now.getTime() - transfer.createdAt.getTime() > samePaymentWithinMs) continue
    for (const side of ['send', 'receive'] as const) {
      byPayment.set(`${keyOfAccount(transfer.account)} ${side} ${transfer[side]}`, transfer)
    }
  }

  const warnings: Finding[] = []
  for (const payment of earlier.length > 0 ? payments : []) {
    const { line, side, recipient, externalId, retryOf } = payment
    const ofId = byId.get(externalId)
    const sum = `${side} ${payment[side].amount}`
    // A row that failed may have been corrected since, in a file that does not say so.
    const ofName = byName.get(`${recipient.name} ${sum}`)
    const corrected = retryOf && ofName && ofName.sequence > retryOf ? ofName : undefined
    const same = ofId ?? byPayment.get(`${keyOfAccount(recipient.account)} ${sum}`) ?? corrected
    if (!same || warnings.at(-1)?.line === line) continue
    const what = ofId ? 'A payment with this id' : 'The same amount to this recipient'
    const detail = `${what} was sent on ${dayOf(same.createdAt)}, as ${same.id}. It would be paid again.`
    warnings.push({ line, field: ofId ? 'external_id' : 'recipient', code: 'paid_before', detail })
  }
  return warnings
}

/** Counts what this sender has sent to each wallet today, in the rail's time zone. Others may have paid it too. */
export function dailyCapWarnings(
  rails: RailRegistry,
  payments: Payment[],
  earlier: EarlierTransfer[],
  now: Date,
): Finding[] {
  const totals = new Map<string, bigint>()
  function add(rail: RailName, account: RecipientAccount, amount: bigint): bigint {
    const key = `${rail} ${keyOfAccount(account)}`
    const total = (totals.get(key) ?? 0n) + amount
    totals.set(key, total)
    return total
  }
  for (const { rail, account, receive, createdAt } of earlier) {
    const cap = rails.get(rail).dailyCap
    if (cap && localDayOf(createdAt.getTime(), cap.utcOffsetHours).endsAtMs > now.getTime()) add(rail, account, receive)
  }

  const warnings = new Map<number, Finding>()
  for (const { line, rail, recipient, receive } of payments) {
    const cap = rails.get(rail).dailyCap?.amountMax
    const total = cap ? add(rail, recipient.account, receive.amount) : 0n
    if (!cap || total <= cap) continue
    const [gets, most] = [total, cap].map((amount) => formatMoney(money(amount, receive.currency)))
    const detail = `This takes the wallet to ${gets} today, and it can receive ${most} in a day. The rest may be late, or refunded.`
    warnings.set(line, { line, field: 'amount', code: 'daily_cap', detail })
  }
  return [...warnings.values()]
}

/** The same payments give the same digest, in any order and however the file was saved. */
export function digestOf(payments: Payment[]): string {
  const keys = payments.map((each) => `${keyOfAccount(each.recipient.account)} ${formatMoney(each[each.side])}`)
  return createHash('sha256').update(keys.sort().join('\n')).digest('hex').slice(0, 32)
}
