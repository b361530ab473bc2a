import { Decimal } from 'decimal.js'
import type { Context } from './context.ts'
import { findView } from './node/reads.ts'

const answerDecimals = 8

/** USDC in US dollars, by a Chainlink feed. Null where the chain has none, as on a local one. */
export async function usdcPrice({ client, usdcPriceFeed }: Context): Promise<Decimal | null> {
  const round = usdcPriceFeed && (await findView(client, usdcPriceFeed, ['latestRoundData'], 'latest'))
  return round ? new Decimal(`${round[1]}e-${answerDecimals}`) : null
}
