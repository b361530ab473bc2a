import { setTimeout as sleep } from 'node:timers/promises'
import { NodeError, type Observation, type PollOutcome } from '../../../chain/index.ts'
import { formatMoney, money, moneyJson } from '../../../ledger/index.ts'
import { isPassingFault } from '../../platform/database.ts'
import { summarize } from '../../platform/log.ts'
import { isHalted, openCases } from '../../records/cases.ts'
import { type CommitServices, rehearse, withCommit } from '../commit.ts'
import { chainTask } from '../queues.ts'
import type { SagaServices } from '../services.ts'
import { liftIdleBlocks, reportBlock } from '../settlement/blocks.ts'
import type { Commit } from '../step.ts'
import { haltOnDivergence } from './book-foreign.ts'
import { bookObservation, type ChainFacts } from './book-observation.ts'

export type FollowServices = CommitServices & Pick<SagaServices, 'chain' | 'log'>

const divergenceEveryMs = 1_000
/** A node that mines on arrival needs a moment, and these pauses spare a settlement the wait for the next round. */
const pausesForMiningMs = [2, 5, 10, 20, 40]
const unreachableForMaxMs = 30_000

interface Round {
  outcome: PollOutcome
  /** What the node said, if nothing could be sent through it. */
  complaint?: string
}

/** Gives the task that sends what is enqueued, and books what the chain has confirmed. */
export function chainFollower(services: FollowServices): () => Promise<void> {
  const { db, chain, jobs, settings, log, now } = services
  let comparedAt = 0
  let failingSince: number | undefined

  async function round(): Promise<Round> {
    const isComparing = performance.now() - comparedAt > divergenceEveryMs
    if (isComparing) {
      await haltOnDivergence(services)
      comparedAt = performance.now()
    }
    const report = (await isHalted(db)) ? undefined : await chain.send()
    if (report?.hint) log.warn({ hint: report.hint }, 'the node turned a broadcast down')
    const detail = report?.blockReason === 'signer_failed' ? summarize(report.error).message : undefined
    if (report?.blockReason && report.blockReason !== 'node_unreachable')
      await reportBlock(db, report.blockReason, now(), detail)

    // A chain that mines only on demand may make no later block, so there the observation is never put off.
    const awaitsSettlement = Boolean(report?.open) && settings.chain.confirmation !== 'latest'
    let observation = await bookNext(services, awaitsSettlement)
    let open = (report?.open ?? 0) - closedBy(observation)
    for (const pauseMs of settings.chain.isAnvil ? pausesForMiningMs : []) {
      if (open <= 0 || report?.blockReason || settings.chain.confirmation !== 'latest') break
      await sleep(pauseMs)
      observation = await bookNext(services)
      open -= closedBy(observation)
    }
    if (isComparing) await liftIdleBlocks(services)
    // A node can answer every read and still take no transaction.
    if (report?.blockReason === 'node_unreachable') return { outcome: 'failed', complaint: report.hint }
    return { outcome: observation?.hasMore ? 'behind' : open > 0 ? 'in_flight' : 'idle' }
  }

  async function noteFailure(detail: string | undefined): Promise<void> {
    failingSince ??= now().getTime()
    if (now().getTime() - failingSince > unreachableForMaxMs) await reportBlock(db, 'node_unreachable', now(), detail)
  }

  async function pollIfDue(): Promise<void> {
    const watch = await chain.pollStatus()
    // Another process may have reached the node since this one last failed to.
    if (!watch.isFailing) failingSince = undefined
    if (!watch.isDue) return
    const { outcome, complaint } = await round().catch(async (error: unknown) => {
      if (isPassingFault(error)) throw error
      const { message } = summarize(error)
      await chain.recordPoll(error instanceof NodeError ? 'failed' : 'behind', watch)
      await (error instanceof NodeError ? noteFailure(message) : reportBlock(db, 'gateway_error', now(), message))
      throw error
    })
    await chain.recordPoll(outcome, watch)
    if (outcome === 'failed') await noteFailure(complaint)
    if (outcome === 'behind') jobs.runNow(chainTask)
  }

  // A round on a rate-limited node can outlast its job. A second round beside it would only compete for the same calls.
  let running: Promise<void> | undefined
  return () => {
    running ??= pollIfDue().finally(() => {
      running = undefined
    })
    return running
  }
}

async function bookNext(services: FollowServices, awaitsSettlement = false): Promise<Observation | null> {
  const observation = await services.chain.observe({ awaitsSettlement })
  if (observation) await book(services, observation)
  return observation
}

const closedBy = (observation: Observation | null): number =>
  observation ? observation.transactions.length + observation.displaced.length : 0

/** Books the next observation, if there is one, and says how many of our transactions it closed. */
export async function catchUp(services: FollowServices): Promise<number> {
  return closedBy(await bookNext(services))
}

/** Books everything that was confirmed when it was called, as far as that can be proved. */
export async function catchUpFully(services: FollowServices): Promise<void> {
  const { db, chain } = services
  // If another process books first, what it saw may predate this call, so observe once more. A second such booking is newer.
  for (let beaten = 0; beaten < 2; ) {
    const from = await chain.observedBlock(db)
    const observation = await chain.observe()
    const isBooked = observation !== null && (await book(services, observation))
    if (observation?.hasMore) continue
    if (isBooked || (!observation && (await chain.observedBlock(db)) === from)) return
    beaten++
  }
}

/**
 * False if another process has booked these blocks first. A settlement that cannot be booked is set aside, so that it
 * stops no other: its transfers then take their payments over, and only one that is at fault is left with a case.
 */
async function book(services: FollowServices, observation: Observation): Promise<boolean> {
  const bookAll = (setAside: number[]): Promise<boolean> =>
    withCommit(services, async (commit) => {
      const isFirst = await services.chain.record(commit.tx, observation)
      if (!isFirst) return false
      await bookObservation(observation, commit, setAside)
      await reportUnread(observation, commit)
      return true
    })
  try {
    return await bookAll([])
  } catch (error) {
    if (isPassingFault(error)) throw error
    const faulty = await findUnbookable(services, observation)
    if (faulty.length === 0) throw error
    services.log.error({ error }, 'a settlement could not be booked as it was sent, and was set aside')
    return bookAll(faulty)
  }
}

/** Rehearses the booking of each of our transactions by itself, and gives the ids of those that fail. */
async function findUnbookable(services: FollowServices, { transactions, displaced }: Observation): Promise<number[]> {
  const nothing = { transactions: [], displaced: [], movements: [] }
  const rehearsals = new Map<number, ChainFacts>([
    ...transactions.flatMap((each) =>
      each.id === null ? [] : [[each.id, { ...nothing, transactions: [each] }] as [number, ChainFacts]],
    ),
    ...displaced.map((id): [number, ChainFacts] => [id, { ...nothing, displaced: [id] }]),
  ])
  const faulty: number[] = []
  for (const [id, facts] of rehearsals) {
    const error = await rehearse(services, (commit) => bookObservation(facts, commit))
    if (isPassingFault(error)) throw error
    if (error) faulty.push(id)
  }
  return faulty
}

/** Opens a case for blocks that could be read only as totals: a repayment among them has been booked as funding. */
async function reportUnread({ movements, blockNumber }: Observation, { tx, now }: Commit): Promise<void> {
  const totals = movements.filter(({ isTotal }) => isTotal).map(({ amount, asset }) => money(amount, asset))
  if (totals.length === 0) return
  const summary = `No node still has all the blocks before ${blockNumber}, so only the net of what moved in them is booked: ${totals.map(formatMoney).join(' and ')}.`
  const evidence = { block_number: blockNumber, totals: totals.map(moneyJson) }
  await openCases(tx, [{ kind: 'chain_unread', subject: `block ${blockNumber}`, summary, evidence }], now)
}
