import type { Address, Log } from 'viem'
import type { Cursor, Scan, ScannedLogs } from '../chain.ts'
import type { Context } from '../context.ts'
import { sumOf, topicOf, transferTopic, type UsdcTransfer, usdcTransfersIn } from '../events.ts'
import { NodeError, Pruned } from '../node/errors.ts'
import { logPages } from '../node/log-pages.ts'
import type { ObservationEnd } from './snapshot.ts'

/** Reading past pruned state can take hours of calls, so progress is stored this often. */
const stepMs = 3_000

interface Scanner {
  readonly scan: Scan
  /**
   * Reads on towards the end of the observation. False if it stopped short, which it does only when skipping pruned
   * state.
   */
  read(direction: keyof Scan): Promise<boolean>
  /** USDC's transfers from and to the vault, in chain order: those read so far, and those in `receiptLogs`. */
  transfers(receiptLogs: Log[]): UsdcTransfer[]
}

/** Reads the logs of USDC that entered or left the vault, from where the cursor's last scan stopped. */
export function createScanner(context: Context, from: Cursor, { to, skipsPrunedState }: ObservationEnd): Scanner {
  const { usdc, vault } = context
  const unread: ScannedLogs = { toBlock: from.blockNumber, logs: [], isPartial: false }
  const scan: Scan = { incoming: unread, outgoing: unread, ...from.scan }
  const topics = { incoming: [transferTopic, null, topicOf(vault)], outgoing: [transferTopic, topicOf(vault)] }

  async function readPages(direction: keyof Scan, deadlineMs: number): Promise<void> {
    const range = { fromBlock: scan[direction].toBlock + 1, toBlock: to.blockNumber }
    for await (const { logs, toBlock } of logPages(context, { address: usdc, topics: topics[direction] }, range)) {
      const moving = logs.filter(({ data }) => BigInt(data) > 0n)
      scan[direction] = { ...scan[direction], toBlock, logs: scan[direction].logs.concat(moving) }
      if (performance.now() > deadlineMs) return
    }
  }

  async function read(direction: keyof Scan, startedAtBlock: number): Promise<boolean> {
    try {
      await readPages(direction, skipsPrunedState ? performance.now() + stepMs : Number.POSITIVE_INFINITY)
    } catch (error) {
      const { toBlock, logs } = scan[direction]
      if (error instanceof Pruned) {
        // The node keeps only the newest blocks' logs, so skip half of the remaining blocks and try again.
        scan[direction] = { toBlock: Math.ceil((toBlock + to.blockNumber) / 2), logs, isPartial: true }
        return read(direction, startedAtBlock)
      }
      if (!(error instanceof NodeError && skipsPrunedState && toBlock > startedAtBlock)) throw error
    }
    return scan[direction].toBlock >= to.blockNumber
  }

  return {
    scan,
    read: (direction) => read(direction, scan[direction].toBlock),
    transfers(receiptLogs) {
      const all = usdcTransfersIn([...scan.incoming.logs, ...scan.outgoing.logs, ...receiptLogs], usdc)
      const distinct = new Map(all.map((transfer) => [`${transfer.txHash} ${transfer.logIndex}`, transfer]))
      return [...distinct.values()]
        .filter(
          (transfer) => transfer.blockNumber <= to.blockNumber && (transfer.from === vault) !== (transfer.to === vault),
        )
        .sort((a, b) => a.blockNumber - b.blockNumber || a.logIndex - b.logIndex)
    },
  }
}

export const netInto = (vault: Address, transfers: UsdcTransfer[]): bigint =>
  sumOf(transfers.filter(({ to }) => to === vault)) - sumOf(transfers.filter(({ from }) => from === vault))
