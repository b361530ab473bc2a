import { type Hex, toHex } from 'viem'
import type { Call } from '../../node/transport.ts'
import { nextBaseFee, restoreBaseFee, tipWei } from '../fees.ts'
import { type Rpc, RpcRefusal } from '../rpc.ts'
import { actionOf } from './effects.ts'
import type { MiningMode } from './step.ts'

/**
 * Anvil's automatic mining, done from outside. Anvil's own would make blocks in the background, where a client could
 * see one before it was on disk; here every block is made inside some call.
 */
export class Miner {
  private timer: NodeJS.Timeout | undefined

  constructor(
    private readonly anvil: Rpc,
    public mode: MiningMode,
    /** Queues a block. `isStillDue` is false if the mining mode has changed by the time that it is reached. */
    private readonly onBlockDue: (isStillDue: () => boolean) => void,
  ) {
    this.switchTo(mode)
  }

  async call({ method, params = [] }: Call): Promise<unknown> {
    const [first, ...rest] = params
    switch (actionOf(method)) {
      case 'getAutomine':
        return this.mode === 'auto'
      case 'getIntervalMining':
        return typeof this.mode === 'number' ? this.mode : null
      case 'setAutomine':
        if (typeof first !== 'boolean') throw invalid(`${method} takes true or false.`)
        if (first || this.mode === 'auto') this.switchTo(first ? 'auto' : 'manual')
        return this.automine().then(() => null)
      case 'setIntervalMining':
        if (typeof first !== 'number' || first < 0 || first > 86_400)
          throw invalid(`${method} takes 0 to 86400 seconds.`)
        this.switchTo(first || 'manual')
        return null
      case 'mine':
        if (method === 'evm_mine') return this.mineOne(method, ...params)
        if (!Number.isSafeInteger(Number(first ?? 1))) throw invalid(`${method} takes a number of blocks.`)
        for (let left = Number(first ?? 1); left > 0; left--) await this.mineOne(method, '0x1', ...rest)
        return null
      // Anvil never suggests less than 1 gwei, a thousand times what is usual on Base.
      case 'eth_maxPriorityFeePerGas':
        return toHex(tipWei)
      case 'eth_gasPrice':
        return toHex(BigInt(await nextBaseFee(this.anvil)) + tipWei)
      // These would wait for a block that only the end of this call can make.
      case 'eth_sendRawTransactionSync':
      case 'eth_sendTransactionSync':
        throw new RpcRefusal({ code: -32601, message: `Use ${method.replace('Sync', '')}, then ask for the receipt.` })
      default: {
        const result = await this.anvil(method, ...params)
        if (method.startsWith('eth_send')) await this.automine()
        return result
      }
    }
  }

  stop(): void {
    clearInterval(this.timer)
    this.timer = undefined
  }

  private switchTo(mode: MiningMode): void {
    this.stop()
    this.mode = mode
    if (typeof mode !== 'number') return
    const timer: NodeJS.Timeout = setInterval(() => this.onBlockDue(() => this.timer === timer), mode * 1_000)
    this.timer = timer
  }

  /** Mines until the pool is empty, or holds only what cannot be mined. */
  private async automine(): Promise<void> {
    for (let before = Number.POSITIVE_INFINITY; this.mode === 'auto'; ) {
      const pending = Number((await this.anvil<{ pending: Hex }>('txpool_status')).pending)
      if (pending === 0 || pending >= before) return
      before = pending
      await this.mineOne('evm_mine')
    }
  }

  private async mineOne(method: string, ...params: unknown[]): Promise<unknown> {
    const result = await this.anvil(method, ...params)
    await restoreBaseFee(this.anvil)
    return result
  }
}

const invalid = (message: string): RpcRefusal => new RpcRefusal({ code: -32602, message })
