import { setTimeout as sleep } from 'node:timers/promises'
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
  await commit(gateway, async (unit) => {
    if (await gateway.chain.record(unit.tx, observation)) await bookObservation(observation, unit)
  })
  return observation.transactions.length + observation.displaced.length
}
