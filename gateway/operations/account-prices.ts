import { type AccountPrice, readAccountPrices, replaceAccountPrices } from '../records/account-prices.ts'
import { lockAccountDetails } from '../records/accounts.ts'
import { type Actor, audit } from '../records/audit.ts'
import type { Services } from './services.ts'

export type RailPrice = Omit<AccountPrice, 'accountId'>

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

/** Replaces all of an account's own prices. Other processes use them within a second. */
export async function setAccountPrices(
  { db, market, now }: Pick<Services, 'db' | 'market' | 'now'>,
  accountId: string,
  { prices, reason }: { prices: RailPrice[]; reason?: string },
  actor: Actor,
): Promise<void> {
  const rows = prices
    .filter((price) => (price.feeBasisPoints ?? price.fixedFeeEurCents ?? price.spreadBasisPoints) !== null)
    .map((price) => ({ ...price, accountId }))
  await db.transaction(async (tx) => {
    await lockAccountDetails(tx, accountId)
    const before = await readAccountPrices(tx, accountId)
    await replaceAccountPrices(tx, accountId, rows)
    const detail = { before: { prices: before.map(railPriceJson) }, after: { prices: rows.map(railPriceJson) } }
    await audit(tx, [{ actor, action: 'account.prices', subject: accountId, reason, detail }], now())
  })
  market.refresh()
}
