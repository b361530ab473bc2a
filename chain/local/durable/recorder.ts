import pLimit from 'p-limit'
import type { Call } from '../../node/transport.ts'
import { type Rpc, RpcRefusal } from '../rpc.ts'
import { type Head, readHead, recordBlock } from './blocks.ts'
import { type Effect, effectOf, isRead } from './effects.ts'
import type { Journal } from './journal.ts'
import { Miner } from './miner.ts'
import { takeSnapshot } from './snapshots.ts'
import type { MiningMode, Step } from './step.ts'

/** More blocks than this from one call are quicker to load than to replay. */
const blocksPerEntryMax = 1_024

/** Passes calls to Anvil, and answers none until everything that the answer could reveal is on disk. */
export class Recorder {
  private readonly miner: Miner
  private readonly oneAtATime = pLimit(1)
  private lastWrite: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly anvil: Rpc,
    private readonly journal: Journal,
    mode: MiningMode,
    /** Is called if a write to disk fails. Anvil may then be ahead of the disk, so no further call is answered. */
    private readonly onFailure: (error: Error) => void,
  ) {
    this.miner = new Miner(anvil, mode, (isStillDue) => this.mineOnSchedule(isStillDue))
  }

  async call(call: Call): Promise<unknown> {
    const outcome = isRead(call.method) ? await this.read(call) : await this.write(call)
    if (outcome instanceof RpcRefusal) throw outcome
    return outcome
  }

  /** Resolves once nothing more will be written. */
  async stop(): Promise<void> {
    await this.oneAtATime(() => this.miner.stop())
  }

  private async read(call: Call): Promise<unknown> {
    const outcome = await this.attempt(call)
    // A write that is under way may have shown this read a block that is not on disk yet.
    await this.lastWrite
    return outcome
  }

  private write(call: Call, isStillDue = (): boolean => true): Promise<unknown> {
    const written = this.oneAtATime(() => {
      if (!isStillDue()) return undefined
      this.lastWrite = this.lastWrite.then(() => this.applyAndRecord(call))
      return this.lastWrite
    })
    this.oneAtATime(async () => {
      await written
      if (this.journal.needsSnapshot()) this.journal.advance(await takeSnapshot(this.anvil))
    }).catch(this.onFailure)
    return written
  }

  private mineOnSchedule(isStillDue: () => boolean): void {
    // A failure is reported through `onFailure`. A block is skipped if many are queued, so a slow machine does not fall
    // ever further behind.
    if (this.oneAtATime.pendingCount < 16) this.write({ method: 'evm_mine' }, isStillDue).catch(() => {})
  }

  private async applyAndRecord(call: Call): Promise<unknown> {
    const before = (await readHead(this.anvil)) as Head
    const modeBefore = this.miner.mode
    const outcome = await this.attempt(call)
    const effect: Effect = outcome instanceof RpcRefusal ? { kind: 'passing' } : effectOf(call)

    const steps = await this.stepsSince(before, call, effect)
    if (steps && this.miner.mode !== modeBefore) steps.push({ kind: 'mining', mode: this.miner.mode })
    if (!steps) this.journal.restartFrom(await takeSnapshot(this.anvil))
    else if (steps.length > 0) this.journal.append(steps)
    return outcome
  }

  /** Null when only a snapshot can describe what happened. */
  private async stepsSince(before: Head, call: Call, effect: Effect): Promise<Step[] | null> {
    const steps: Step[] = []
    let lastKept = before.number
    if (effect.kind === 'unknown') return null
    if (effect.kind === 'edit' || effect.kind === 'setting') return [{ ...effect, call }]
    if (effect.kind === 'rollback') {
      lastKept -= effect.depth
      if (lastKept < (this.journal.steps('snapshot')[0]?.blockNumber ?? 0)) return null
      steps.push({ ...effect, toBlock: lastKept })
    } else if ((await readHead(this.anvil, before.number))?.hash !== before.hash) {
      return null
    }

    const head = (await readHead(this.anvil)) as Head
    if (head.number - lastKept > blocksPerEntryMax) return null
    for (let number = lastKept + 1; number <= head.number; number++) steps.push(await recordBlock(this.anvil, number))
    return steps
  }

  private attempt(call: Call): Promise<unknown> {
    return this.miner.call(call).catch((error: unknown) => {
      if (error instanceof RpcRefusal) return error
      throw error
    })
  }
}
