import { createPublicClient, erc20Abi, http, parseAbiItem } from 'viem'
import { expect } from 'vitest'

const settledEvent = parseAbiItem('event Settled(bytes16 indexed transferId, address indexed partner, uint256 amount)')

/** Minor units of an amount that the API gave with all its decimals. */
export const minor = (text = '0') => BigInt(text.replace('.', ''))

/** Reads the chain itself, and compares it with what a gateway's API says. */
export function witnessOf({ rpcUrl, usdc, vault, operator }, api) {
  const node = createPublicClient({ transport: http(rpcUrl), cacheTime: 0 })
  const usdcOf = (address) =>
    node.readContract({ address: usdc, abi: erc20Abi, functionName: 'balanceOf', args: [address] })

  /** How far the books are from the chain, in millionths of a USDC and in wei. */
  async function gap() {
    const books = await api.books()
    return {
      vault: minor(books['assets:vault USDC']) - (await usdcOf(vault)),
      gas: minor(books['assets:gas ETH']) - (await node.getBalance({ address: operator.address })),
    }
  }

  return {
    node,
    usdcOf,
    gap,
    /** The vault's `Settled` logs: all of them, or one transfer's. */
    settled: (transferId?) =>
      node.getLogs({
        address: vault,
        event: settledEvent,
        args: transferId && { transferId: `0x${transferId.slice(3)}` },
        fromBlock: 0n,
      }),
    settledIn: ({ blockHash }) => node.getLogs({ address: vault, event: settledEvent, blockHash }),
    /** Every currency balances, and once the gateway has seen the last block, vault and gas equal the chain. */
    async expectBooksTrue() {
      const totals = new Map()
      for (const [line, balance] of Object.entries(await api.books())) {
        const currency = line.split(' ')[1]
        totals.set(currency, (totals.get(currency) ?? 0n) + minor(balance))
      }
      expect([...totals].filter(([, total]) => total !== 0n)).toEqual([])
      await expect.poll(gap).toEqual({ vault: 0n, gas: 0n })
    },
  }
}
