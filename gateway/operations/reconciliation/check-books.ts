import { findDrift } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idFromUuid } from '../../platform/ids.ts'
import { amounts, type BreakKind, type Report } from '../../records/reconciliation/break.ts'
import type { AmountsQuery } from '../../records/reconciliation/claims.ts'
import {
  balancesOf,
  debtClaims,
  debts,
  entriesOf,
  findGaps,
  holdClaims,
  holds,
  inTotal,
  isOwedAccount,
  isTransitAccount,
  owedClaims,
  transitClaims,
} from '../../records/reconciliation/claims.ts'
import { stepNames } from '../../saga/steps.ts'

const drifts = {
  balance: 'has a stored balance that is not the sum of its entries',
  movements: 'has a statement index that does not add up to its entries',
  held: 'has a held amount that is not the sum of its holds',
}

/** The ledger against the transfers, and against itself. */
export async function checkBooks(db: Database, report: Report): Promise<void> {
  async function compare(
    kind: BreakKind,
    claimed: AmountsQuery,
    found: AmountsQuery,
    describe: (account: string) => string,
  ): Promise<void> {
    for (const { id, name, currency, expected, actual } of await findGaps(db, claimed, found)) {
      const [transferId, about] = [id && idFromUuid('tr', id), `${name} ${currency}`]
      report({ kind, transferId, about, detail: describe(name), amounts: amounts(currency, expected, actual) })
    }
  }

  // Adding up each transfer's entries is slow, so it is done only to find out whose a difference is.
  if ((await findGaps(db, inTotal(transitClaims(stepNames)), balancesOf(isTransitAccount))).length > 0) {
    const describe = (account: string): string => `${account} does not hold what open transfers have left there.`
    await compare('transit_balance', transitClaims(stepNames), entriesOf(isTransitAccount), describe)
  }
  await compare(
    'hold',
    holdClaims(stepNames),
    holds,
    (account) => `The hold on ${account} is not what the transfer needs now.`,
  )
  await compare(
    'receivable',
    debtClaims(stepNames),
    debts,
    (account) => `The debt in ${account} is not the transfer’s USDC.`,
  )
  await compare(
    'receivable',
    owedClaims,
    balancesOf(isOwedAccount),
    (account) => `${account} is not the sum of its items.`,
  )

  for (const { account, of, stored, actual } of await findDrift(db)) {
    const detail = `${account} ${drifts[of]}.`
    const about = `${account} ${stored.currency} ${of}`
    report({ kind: 'stored_balance', about, detail, amounts: { expected: actual, actual: stored } })
  }
}
