import { findDrift, journalWatermark, recount, subjectsSince } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { inPages } from '../../platform/groups.ts'
import { idFromUuid } from '../../platform/ids.ts'
import { amounts, type BreakKind, type Finding } from '../../records/reconciliation/break.ts'
import {
  balancesOf,
  claimsOf,
  debtClaims,
  debtsOf,
  entriesOf,
  findGaps,
  type Gap,
  holdClaims,
  holds,
  inTotal,
  isOwedAccount,
  isTransitAccount,
  openSequences,
  owedClaims,
  sequencesAfter,
  settledNowhere,
  transitClaims,
} from '../../records/reconciliation/claims.ts'
import { stepNames } from '../../saga/steps.ts'
import type { Services } from '../services.ts'
import type { Check } from './run.ts'

const transfersPerSlice = 2_000
const journalsPerSlice = 10_000

const drifts = {
  balance: 'has a stored balance that is not the sum of its entries',
  movements: 'has a statement index that does not add up to its entries',
  held: 'has a held amount that is not the sum of its holds',
}

const faults = {
  transit: ['transit_balance', (account) => `${account} does not hold what open transfers have left there.`],
  hold: ['hold', (account) => `The hold on ${account} is not what the transfer needs now.`],
  debt: ['receivable', (account) => `The debt in ${account} is not the transfer’s USDC.`],
  owed: ['receivable', (account) => `${account} is not the sum of its items.`],
} satisfies Record<string, [BreakKind, (account: string) => string]>

function findingOf(fault: keyof typeof faults, { id, sequence, name, currency, expected, actual }: Gap): Finding {
  const [kind, describe] = faults[fault]
  const transfer = id && { transferId: idFromUuid('tr', id), at: Number(sequence) }
  return {
    kind,
    ...transfer,
    about: `${name} ${currency}`,
    detail: describe(name),
    amounts: amounts(currency, expected, actual),
    particulars: { account: name, sequence: sequence === null ? undefined : Number(sequence) },
  }
}

/** Checks the ledger against the transfers, and against itself. */
export async function checkBooks({ db, closing }: Pick<Services, 'db' | 'closing'>, check: Check): Promise<void> {
  const { checkpoint, full, readOnly } = check
  const watermark = await journalWatermark(db)
  const flagged = check.openBreaks().flatMap(({ at }) => at ?? [])
  check.mend(() => true)

  const isAll = full || checkpoint.journal === null
  const changed = isAll ? [] : await subjectsSince(db, checkpoint.journal as number)
  const totals = await findGaps(db, inTotal(transitClaims(stepNames)), balancesOf(isTransitAccount))
  // Adding up each transfer's entries is slow, so new transfers are added up only when a total differs, to find the cause.
  const suspects = totals.length > 0 ? [...changed, ...(await openSequences(db))] : []
  for (const page of inPages([...new Set([...flagged, ...suspects])], transfersPerSlice))
    await checkTransit(db, page, check)
  for (const page of inPages([...new Set([...flagged, ...changed])], transfersPerSlice))
    await checkDebts(db, page, check)

  if (isAll) checkpoint.oldSequence = -1
  do {
    closing.throwIfAborted()
    const slice = await sequencesAfter(db, checkpoint.oldSequence, transfersPerSlice)
    await checkTransit(db, slice, check)
    await checkDebts(db, slice, check)
    checkpoint.oldSequence = slice[transfersPerSlice - 1] ?? -1
  } while (isAll && checkpoint.oldSequence >= 0)
  checkpoint.journal = Math.max(checkpoint.journal ?? 0, watermark)
  for (const total of totals) reportRemainder(total, check)

  for (const gap of await findGaps(db, holdClaims(stepNames), holds)) check.report(findingOf('hold', gap))
  for (const gap of await findGaps(db, owedClaims, balancesOf(isOwedAccount))) check.report(findingOf('owed', gap))

  if (!readOnly) await recount(db, watermark, full ? 'all' : journalsPerSlice)
  for (const { account, of, stored, actual } of await findDrift(db, { trustsRecount: !(full && readOnly) })) {
    const detail = `${account} ${drifts[of]}.`
    const about = `${account} ${stored.currency} ${of}`
    check.report({
      kind: 'stored_balance',
      about,
      detail,
      amounts: { expected: actual, actual: stored },
      particulars: { account, figure: of },
    })
  }
}

async function checkTransit(db: Database, sequences: number[], check: Check): Promise<void> {
  const gaps = await findGaps(db, claimsOf(transitClaims(stepNames), sequences), entriesOf(isTransitAccount, sequences))
  for (const gap of gaps) {
    check.report({ ...findingOf('transit', gap), said: String(BigInt(gap.actual) - BigInt(gap.expected)) })
  }
}

async function checkDebts(db: Database, sequences: number[], check: Check): Promise<void> {
  const gaps = await findGaps(db, debtClaims(stepNames, sequences), debtsOf(sequences))
  for (const gap of gaps) check.report(findingOf('debt', gap))
  for (const { id, sequence, usdc } of await settledNowhere(db, sequences)) {
    const detail = 'The transfer is booked as settled, but no confirmed settlement is booked to it.'
    const transfer = { transferId: idFromUuid('tr', id), at: Number(sequence), about: 'unbooked' }
    check.report({ kind: 'settlement_missing', ...transfer, detail, amounts: amounts('USDC', usdc, 0n) })
  }
}

/** Reports the part of an account's difference that the breaks of single transfers do not explain. */
function reportRemainder(total: Gap, check: Check): void {
  const named = check
    .openBreaks()
    .filter(({ kind, subject }) => kind === 'transit_balance' && subject.endsWith(` ${total.name} ${total.currency}`))
    .reduce((sum, { said }) => sum + BigInt(said as string), 0n)
  const actual = BigInt(total.actual) - named
  if (actual !== BigInt(total.expected)) check.report(findingOf('transit', { ...total, actual: String(actual) }))
}
