import { setTimeout as sleep } from 'node:timers/promises'
import type { Observation } from '../../../chain/index.ts'
import { isPassingFault } from '../../platform/database.ts'
import { summarize } from '../../platform/log.ts'
import { isHalted } from '../../records/cases.ts'
import type { CommitServices } from '../commit.ts'
import { withCommit } from '../commit.ts'
import type { SagaServices } from '../services.ts'
import { liftIdleObstacles, reportObstacle } from '../settlement/obstacles.ts'
import { haltOnDivergence } from './book-foreign.ts'
import { bookObservation } from './book-observation.ts'

const divergenceEveryMs = 1_000
/** A node that mines on arrival needs a moment, and these pauses spare a settlement the wait for the next round. */
const pausesForMiningMs = [2, 5, 10, 20, 40]
const unreachableForMaxMs = 30_000

/** Gives the task that sends what is enqueued, and books what the chain has confirmed. */
export function chainFollower(services: CommitServices & Pick<SagaServices, 'chain' | 'log'>): () => Promise<void> {
  const { db, chain, settings, log, now } = services
  let comparedAt = 0
  let failingSince: number | undefined

  /** Gives the node's complaint if nothing could be sent through it. */
  async function round(): Promise<string | undefined> {
    const isComparing = performance.now() - comparedAt > divergenceEveryMs
    if (isComparing) {
      await haltOnDivergence(services)
      comparedAt = performance.now()
    }
    const report = (await isHalted(db)) ? undefined : await chain.send()
    if (report?.hint) log.warn({ hint: report.hint }, 'the node turned a broadcast down')
    if (report?.obstacle && report.obstacle !== 'node_unreachable') await reportObstacle(db, report.obstacle, now())

    let open = (report?.open ?? 0) - (await catchUp(services))
    for (const pauseMs of settings.chain.isAnvil ? pausesForMiningMs : []) {
      if (open <= 0 || report?.obstacle) break
      await sleep(pauseMs)
      open -= await catchUp(services)
    }
    if (isComparing) await liftIdleObstacles(services)
    return report?.obstacle === 'node_unreachable' ? report.hint : undefined
  }

  async function noteFailure(detail: string): Promise<void> {
    failingSince ??= now().getTime()
    if (now().getTime() - failingSince > unreachableForMaxMs)
      await reportObstacle(db, 'node_unreachable', now(), detail)
  }

  return async () => {
    const complaint = await round().catch(async (error: unknown) => {
      if (!isPassingFault(error)) await noteFailure(summarize(error).message)
      throw error
    })
    // A node can answer every read and still take no transaction.
    if (complaint) await noteFailure(complaint)
    else failingSince = undefined
  }
}

/** Books the next observation, if there is one, and says how many of our transactions it closed. */
export async function catchUp(services: CommitServices & Pick<SagaServices, 'chain'>): Promise<number> {
  const observation = await services.chain.observe()
  if (!observation) return 0
  await book(services, observation)
  return observation.transactions.length + observation.displaced.length
}

/** Books everything that was confirmed when it was called, as far as that can be proved. */
export async function catchUpFully(services: CommitServices & Pick<SagaServices, 'chain'>): Promise<void> {
  const { db, chain } = services
  // The first to beat us may have looked at the chain before we were called. Whoever beats us again looked later.
  for (let beaten = 0; beaten < 2; ) {
    const from = await chain.observedBlock(db)
    const observation = await chain.observe()
    const isBooked = observation !== null && (await book(services, observation))
    if (observation?.hasMore) continue
    if (isBooked || (!observation && (await chain.observedBlock(db)) === from)) return
    beaten++
  }
}

/** False if another process has booked these blocks first. */
function book(services: CommitServices & Pick<SagaServices, 'chain'>, observation: Observation): Promise<boolean> {
  return withCommit(services, async (commit) => {
    const isFirst = await services.chain.record(commit.tx, observation)
    if (isFirst) await bookObservation(observation, commit)
    return isFirst
  })
}
