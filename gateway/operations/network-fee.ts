import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Chain } from '../../chain/index.ts'
import { Problem } from '../platform/problem.ts'

const keptMs = 10_000
const quietMs = 60_000
const waitMaxMs = 1_000

/**
 * Gives the fee for settling one transfer, in wei. It is an estimate anyway, so a quote takes the last one and the node
 * is asked behind it. After a quiet spell the last one may be days old, so that quote waits a moment for the node.
 */
export function networkFeeEstimator(chain: Pick<Chain, 'estimateFeeWei'>, now: () => Date): () => Promise<bigint> {
  const fees = new LRUCache<'fee', bigint>({
    max: 1,
    ttl: keptMs,
    allowStale: true,
    noDeleteOnFetchRejection: true,
    fetchMethod: () => chain.estimateFeeWei().catch(() => Promise.reject(noFeeEstimate())),
  })
  let last: { wei: bigint; atMs: number } | undefined

  async function estimate(): Promise<bigint> {
    if (!last || now().getTime() - last.atMs < quietMs) return fees.forceFetch('fee')
    const { wei } = last
    const fresh = fees.forceFetch('fee', { forceRefresh: true, allowStale: false }).catch(() => wei)
    return Promise.race([fresh, sleep(waitMaxMs, wei, { ref: false })])
  }

  return async () => {
    last = { wei: await estimate(), atMs: now().getTime() }
    return last.wei
  }
}

const noFeeEstimate = (): Problem =>
  new Problem('unavailable', 'The chain’s node cannot be reached, so the network fee is unknown. Try again shortly.')
