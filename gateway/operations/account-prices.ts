import { type AccountPrice, readAccountPrices, replaceAccountPrices } from '../records/account-prices.ts'
import { lockAccountDetails } from '../records/accounts.ts'
import { type Actor, audit } from '../records/audit.ts'
import { knownRail } from './known-rails.ts'
import type { Services } from './services.ts'

type RailPrice = Omit<AccountPrice, 'accountId'>

type RailPriceJson = Pick<RailPrice, 'rail'> &
  Record<'fee_basis_points' | 'fixed_fee_eur_cents' | 'spread_basis_points', number | null>

export const railPriceJson = ({
  rail,
  feeBasisPoints,
  fixedFeeEurCents,
  spreadBasisPoints,
}: RailPrice): RailPriceJson => ({
  rail,
  fee_basis_points: feeBasisPoints,
  fixed_fee_eur_cents: fixedFeeEurCents === null ? null : Number(fixedFeeEurCents),
  spread_basis_points: spreadBasisPoints,
})

type PriceChange = Pick<RailPrice, 'rail'> & Partial<RailPrice>

const corridors = { feeBasisPoints: null, fixedFeeEurCents: null, spreadBasisPoints: null }

/**
 * Changes the prices that are given. Null sets a price back to the corridor's, and `replace` does that to all that are
 * not given. Other processes use the new prices within a second.
 */
export async function setAccountPrices(
  { db, market, now, settings }: Pick<Services, 'db' | 'market' | 'now' | 'settings'>,
  accountId: string,
  { prices, reason, replace = false }: { prices: PriceChange[]; reason?: string; replace?: boolean },
  actor: Actor,
): Promise<void> {
  for (const [index, { rail }] of prices.entries()) knownRail(rail, settings, `prices.${index}.rail`)
  await db.transaction(async (tx) => {
    await lockAccountDetails(tx, accountId)
    const before = await readAccountPrices(tx, accountId)
    const byRail = new Map((replace ? [] : before).map((price) => [price.rail, price]))
    for (const change of prices)
      byRail.set(change.rail, { ...corridors, ...byRail.get(change.rail), ...change, accountId })
    const rows = [...byRail.values()].filter(
      (price) => (price.feeBasisPoints ?? price.fixedFeeEurCents ?? price.spreadBasisPoints) !== null,
    )
    await replaceAccountPrices(tx, accountId, rows)
    const detail = { before: { prices: before.map(railPriceJson) }, after: { prices: rows.map(railPriceJson) } }
    await audit(tx, [{ actor, action: 'account.prices', subject: accountId, reason, detail }], now())
  })
  market.refresh()
}
