import { createTestClient, http, parseAbi, publicActions, walletActions } from 'viem'

const abi = parseAbi([
  'function blacklister() view returns (address)',
  'function blacklist(address)',
  'function unBlacklist(address)',
])

/** Acts as Circle: blocks an address at the token, and gives the way to unblock it. */
export async function blacklist({ rpcUrl, usdc }, address) {
  const node = createTestClient({ mode: 'anvil', transport: http(rpcUrl), pollingInterval: 20 })
    .extend(publicActions)
    .extend(walletActions)
  const account = await node.readContract({ address: usdc, abi, functionName: 'blacklister' })
  await node.impersonateAccount({ address: account })
  await node.setBalance({ address: account, value: 10n ** 18n })
  const call = async (functionName) => {
    const hash = await node.writeContract({ account, chain: null, address: usdc, abi, functionName, args: [address] })
    await node.waitForTransactionReceipt({ hash })
  }
  await call('blacklist')
  return () => call('unBlacklist')
}
