import { setTimeout as sleep } from 'node:timers/promises'
import type { Observation } from '../../chain/index.ts'
import { isHalted } from '../cases/cases.ts'
import { isPassingFault } from '../database/faults.ts'
import type { Gateway } from '../gateway.ts'
import { summarize } from '../log.ts'
import { commit } from '../saga/commit.ts'
import { bookObservation } from './book-observation.ts'
import { haltOnDivergence } from './halt.ts'
import { reportObstacle } from './obstacles.ts'

const divergenceEveryMs = 1_000
/** A node that mines on arrival needs a moment, and these pauses spare a settlement the wait for the next round. */
const pausesForMiningMs = [2, 5, 10, 20, 40]
const unreachableForMaxMs = 30_000

/** Gives the task that sends what is enqueued, and books what the chain has confirmed. */
export function chainFollower(gateway: Gateway): () => Promise<void> {
  const { db, chain, settings, log, now } = gateway
  let comparedAt = 0
  let reachedAt = performance.now()

  async function round(): Promise<void> {
    if (performance.now() - comparedAt > divergenceEveryMs) {
      await haltOnDivergence(gateway)
      comparedAt = performance.now()
    }
    const report = (await isHalted(db)) ? undefined : await chain.send()
    if (report?.hint) log.warn({ hint: report.hint }, 'the node turned a broadcast down')
    if (report?.obstacle && report.obstacle !== 'node_unreachable') await reportObstacle(db, report.obstacle, now())

    let open = (report?.open ?? 0) - (await catchUp(gateway))
    for (const pauseMs of settings.chain.isAnvil ? pausesForMiningMs : []) {
      if (open <= 0 || report?.obstacle) break
      await sleep(pauseMs)
      open -= await catchUp(gateway)
    }
  }

  return async () => {
    try {
      await round()
      reachedAt = performance.now()
    } catch (error) {
      const lasting = !isPassingFault(error) && performance.now() - reachedAt > unreachableForMaxMs
      if (lasting) await reportObstacle(db, 'node_unreachable', now(), summarize(error).message)
      throw error
    }
  }
}

/** Books the next observation, if there is one, and says how many of our transactions it closed. */
export async function catchUp(gateway: Gateway): Promise<number> {
  const observation = await gateway.chain.observe()
  if (!observation) return 0
  await book(gateway, observation)
  return observation.transactions.length + observation.displaced.length
}

/** Books everything that was confirmed when it was called, as far as that can be proved. */
export async function catchUpFully(gateway: Gateway): Promise<void> {
  const { db, chain } = gateway
  // The first to beat us may have looked at the chain before we were called. Whoever beats us again looked later.
  for (let beaten = 0; beaten < 2; ) {
    const from = await chain.observedBlock(db)
    const observation = await chain.observe()
    const isBooked = observation !== null && (await book(gateway, observation))
    if (observation?.hasMore) continue
    if (isBooked || (!observation && (await chain.observedBlock(db)) === from)) return
    beaten++
  }
}

/** False if another process has booked these blocks first. */
function book(gateway: Gateway, observation: Observation): Promise<boolean> {
  return commit(gateway, async (unit) => {
    const isFirst = await gateway.chain.record(unit.tx, observation)
    if (isFirst) await bookObservation(observation, unit)
    return isFirst
  })
}
