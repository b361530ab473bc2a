import { type Currency, type Money, money, moneyJson } from '../../../ledger/index.ts'
import type { StatementLine } from '../../../rails/index.ts'
import { dayMs } from '../../platform/calendar.ts'
import type { ProviderId } from '../../records/providers.ts'
import type { BreakKind, Finding, Unchecked } from '../../records/reconciliation/break.ts'
import type { BookedPayout } from '../../records/reconciliation/matches.ts'
import type { LineKind } from '../../records/reconciliation/seen-lines.ts'
import { parsePayoutKey, partUnder, transferIdOfKey } from '../../records/transfers/payout.ts'
import type { Provider } from '../../saga/providers.ts'
import { chargeOn } from '../../saga/read-statements.ts'

/** A provider's record that it paid one of our keys, or got the money back. It is plain JSON, so that a checkpoint can keep it. */
export interface Line {
  kind: LineKind
  /** Empty where the provider gave none. */
  key: string
  receipt: string
  amount: string
  currency: Currency
  charge: string | null
  atMs: number
}

export function lineOf(line: StatementLine & { kind: LineKind }, key: string): Line {
  const { kind, receipt, amount, at } = line
  const charge = line.kind === 'returned' && line.charge ? String(line.charge.amount) : null
  return { kind, key, receipt, amount: String(amount.amount), currency: amount.currency, charge, atMs: at.getTime() }
}

export const sourceOf = ({ name, rail }: ProviderId): string => `${name} on ${rail}`

/** A break that the saga can mend by booking what the provider says. */
type Unbooked = Finding & { isUnbooked?: true }

/** Gives `open` if the transfer is still moving and may yet book what the line says, so that it is no break so far. */
export function judgeLine(
  provider: Provider,
  line: Line,
  booked: BookedPayout | undefined,
): Unbooked | 'open' | 'fits' {
  const { kind, key, receipt } = line
  const actual = money(BigInt(line.amount), line.currency)
  const finding = (breakKind: BreakKind, fault: string, expected: Money = money(0n, line.currency)): Finding => ({
    kind: breakKind,
    transferId: transferIdOfKey(key),
    about: `${provider.rail} ${kind} ${receipt}`,
    detail: `${sourceOf(provider)} shows ${key} as ${kind}, with receipt ${receipt}, ${fault}.`,
    amounts: { expected, actual },
    particulars: { partner: booked?.partner ?? provider.partner },
    said: line,
  })
  const bookable = (found: Finding): Finding => ({
    ...found,
    particulars: {
      ...found.particulars,
      unbooked: { kind, attempt: parsePayoutKey(key)?.attempt ?? 1, receipt, amount: moneyJson(actual) },
    },
  })
  if (!booked) return finding('payout_unknown', 'but the database has no such transfer at that provider')

  const receive = money(BigInt(booked.receive), booked.currency)
  const charge = line.charge === null ? undefined : money(BigInt(line.charge), line.currency)
  const fits =
    kind === 'paid'
      ? actual.amount === receive.amount && actual.currency === receive.currency
      : chargeOn({ amount: actual, charge }, receive) !== undefined
  if (kind === 'returned' && partUnder(booked.returns, receipt) === line.amount) return 'fits'
  const [namesake] = Object.entries(booked.returns ?? {}).find(([, part]) => part === line.amount) ?? []
  if (kind === 'returned' && namesake && booked.status === 'completed')
    return finding('payout_differs', `and that amount is booked under the receipt ${namesake}, which may be mistyped`)
  if (!fits) {
    const differs = finding('payout_differs', 'but not with its amount', receive)
    const isPart = kind === 'returned' && actual.currency === receive.currency && actual.amount < receive.amount
    return isPart && booked.status === 'completed' ? bookable(differs) : differs
  }

  if (booked.status === 'processing' || booked.status === 'in_review') return 'open'
  if (booked.payout !== 'paid' && booked.payout !== 'returned') {
    return { ...bookable(finding('payout_differs', 'but its sender is refunded')), isUnbooked: true }
  }
  // Several attempts may have been paid, so a line fits if the books have it on the attempt that it names.
  const attempt = booked.attempts?.find(({ number }) => number === parsePayoutKey(key)?.attempt)
  if (attempt && (kind === 'paid' ? attempt.receipt === receipt : attempt.state === 'returned')) return 'fits'
  // The same line may be listed again, but a second payment has a receipt of its own.
  if (kind === 'paid' && receipt !== booked.receipt && !booked.by_verdict && booked.payout === 'paid') {
    const twice = finding('payout_differs', `but it was paid with receipt ${booked.receipt}`)
    return attempt && attempt.receipt === undefined ? { ...twice, isUnbooked: true } : twice
  }
  if (kind === 'returned' && booked.payout === 'paid') {
    return { ...bookable(finding('return_unbooked', 'but the books still show it as paid')), isUnbooked: true }
  }
  return 'fits'
}

export function missingLine(provider: ProviderId, kind: LineKind, transferId: string, receive: Money): Finding {
  return {
    kind: kind === 'paid' ? 'payout_missing' : 'return_missing',
    transferId,
    detail: `The transfer is booked as ${kind}, but ${sourceOf(provider)} does not show that.`,
    amounts: { expected: receive, actual: money(0n, receive.currency) },
  }
}

/** A provider is not expected to have forgotten a payment that is younger than this. */
export const rememberedForMinMs = 7 * dayMs

export const forgottenBy = (provider: ProviderId): Unchecked => ({
  source: sourceOf(provider),
  reason: 'pruned',
  detail: `${sourceOf(provider)} no longer knows of its oldest payouts, so they were not compared.`,
})
