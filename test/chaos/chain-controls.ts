import pLimit from 'p-limit'
import { encodeFunctionData, getAddress, parseAbi, slice, toHex } from 'viem'
import { callNode } from '../support/rpc-proxy.ts'

const usdcAbi = parseAbi([
  'function blacklister() view returns (address)',
  'function isBlacklisted(address) view returns (bool)',
  'function blacklist(address)',
  'function unBlacklist(address)',
  'function transfer(address, uint256)',
])

const vaultAbi = parseAbi(['function withdraw(address, uint256)'])

/** Anvil would let the base fee sink to nothing, where Base has this floor. */
const baseFeeFloorWei = 5_000_000

/** Takes over an Anvil's mining, and acts as everyone on the chain but the gateway. */
export async function takeChainControls({ rpcUrl, usdc, vault, owner }) {
  const rpc = (method, ...params) => callNode(rpcUrl, method, ...params)
  const callTo = (functionName, ...args) => ({
    to: usdc,
    data: encodeFunctionData({ abi: usdcAbi, functionName, args }),
  })
  const blacklister = getAddress(slice(await rpc('eth_call', callTo('blacklister'), 'latest'), 12))
  await rpc('evm_setAutomine', false)

  // Anvil reorganises in several steps, and neither a new block nor our own reading may come between them.
  const alone = pLimit(1)
  let baseFeeWei = baseFeeFloorWei

  async function mine() {
    await rpc('evm_mine')
    await rpc('anvil_setNextBlockBaseFeePerGas', toHex(baseFeeWei))
  }

  /** The tip puts it ahead of any settlement that is waiting for the same block. */
  const sendAs = (from, call) =>
    alone(async () => {
      const fees = { gas: toHex(200_000), maxFeePerGas: toHex(10n ** 11n), maxPriorityFeePerGas: toHex(10n ** 10n) }
      await rpc('eth_sendUnsignedTransaction', { from, ...call, ...fees })
      await mine()
    })

  return {
    alone,
    mine: () => alone(mine),
    blockAt: (tag) => alone(async () => Number((await rpc('eth_getBlockByNumber', tag, false)).number)),
    reorg: (depth) => alone(() => rpc('anvil_reorg', depth, [])),
    dropPool: () => alone(() => rpc('anvil_dropAllTransactions')),
    multiplyBaseFee(factor) {
      baseFeeWei = baseFeeFloorWei * factor
    },
    isBlacklisted: (address) =>
      alone(async () => Number(await rpc('eth_call', callTo('isBlacklisted', address), 'latest')) === 1),
    blacklist: (address) => sendAs(blacklister, callTo('blacklist', address)),
    unblacklist: (address) => sendAs(blacklister, callTo('unBlacklist', address)),
    repay: (partner, amount) => sendAs(partner, callTo('transfer', vault, amount)),
    withdraw: (amount) =>
      sendAs(owner.address, { to: vault, data: encodeFunctionData({ abi: vaultAbi, args: [owner.address, amount] }) }),
  }
}

/** Where the checker finds the witnesses. A rail's first provider has the rail's name. */
export function siteOf({ rpcUrl, usdc, vault, operator, partners }, namesByRail, namesBySuccessor = {}) {
  const withAddresses = (names) =>
    Object.fromEntries(Object.entries(names).map(([key, name]) => [key, { name, address: partners[name].address }]))
  return {
    ...{ rpcUrl, usdc, vault, operator: operator.address },
    partnerByRail: withAddresses(namesByRail),
    partnerByProvider: withAddresses({ ...namesByRail, ...namesBySuccessor }),
  }
}
