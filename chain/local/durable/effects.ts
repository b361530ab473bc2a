import type { Call } from '../../node/transport.ts'

/** What a successful call does to the chain, apart from any blocks that it mines. */
export type Effect =
  /** Touches only the pool, the clock or Anvil's memory, none of which outlives a restart. */
  | { kind: 'passing' }
  | { kind: 'edit' }
  | { kind: 'setting'; name: string }
  | { kind: 'rollback'; depth: number }
  | { kind: 'unknown' }

/** Anvil answers to most of its methods under several prefixes. */
export const actionOf = (method: string): string => method.replace(/^(anvil|evm|hardhat|tenderly)_/, '')

/** A read may overlap a write. `anvil_nodeInfo` does not count as one, since it can deadlock Anvil while it mines. */
export function isRead(method: string): boolean {
  if (method.startsWith('eth_send')) return false
  return /^(eth|net|web3|txpool|debug|trace|ots|erigon)_|^(get[A-Z]|metadata$|dumpState$)/.test(actionOf(method))
}

export function effectOf({ method, params = [] }: Call): Effect {
  const action = actionOf(method)
  switch (action) {
    case 'eth_sendRawTransaction':
    case 'eth_sendTransaction':
    case 'eth_sendUnsignedTransaction':
    case 'dropTransaction':
    case 'dropAllTransactions':
    case 'removePoolTransactions':
    case 'mine':
    case 'mine_detailed':
    case 'setAutomine':
    case 'setIntervalMining':
    case 'increaseTime':
    case 'setTime':
    case 'setNextBlockTimestamp':
    case 'setBlockTimestampInterval':
    case 'removeBlockTimestampInterval':
    case 'setLoggingEnabled':
    case 'nodeInfo':
    case 'snapshot':
      return { kind: 'passing' }
    case 'setBalance':
    case 'addBalance':
    case 'setCode':
    case 'setNonce':
    case 'setStorageAt':
    case 'dealERC20':
    case 'setERC20Allowance':
    case 'setNextBlockBaseFeePerGas':
      return { kind: 'edit' }
    case 'impersonateAccount':
    case 'stopImpersonatingAccount':
      return { kind: 'setting', name: `impersonate ${String(params[0]).toLowerCase()}` }
    case 'impersonateSignature':
      return { kind: 'setting', name: `impersonate ${params[0]}` }
    case 'autoImpersonateAccount':
    case 'setBlockGasLimit':
    case 'setChainId':
    case 'setCoinbase':
      return { kind: 'setting', name: action }
    case 'reorg':
    case 'rollback':
      return { kind: 'rollback', depth: Number((params[0] as { depth?: number } | null)?.depth ?? params[0] ?? 1) }
    default:
      return { kind: 'unknown' }
  }
}
