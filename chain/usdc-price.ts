import { Decimal } from 'decimal.js'
import { decodeFunctionResult, encodeFunctionData, parseAbi } from 'viem'
import type { Context } from './context.ts'

const feed = {
  abi: parseAbi(['function latestRoundData() view returns (uint80, int256 answer, uint256, uint256, uint80)']),
  functionName: 'latestRoundData',
} as const

const answerDecimals = 8

/** USDC in US dollars, by a Chainlink feed. Null where the chain has none, as on a local one. */
export async function usdcPrice({ rpc, usdcPriceFeed: to }: Context): Promise<Decimal | null> {
  const data = to ? await rpc('eth_call', { to, data: encodeFunctionData(feed) }, 'latest') : '0x'
  return data === '0x' ? null : new Decimal(`${decodeFunctionResult({ ...feed, data })[1]}e-${answerDecimals}`)
}
