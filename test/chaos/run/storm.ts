import pLimit from 'p-limit'
import { faults } from './faults.ts'
import { workInOffice } from './office-hours.ts'
import { planFaults } from './plan-faults.ts'
import { createRandom } from './random.ts'
import { perform, planWorkload, senders } from './workload.ts'

const stormMs = 18_000
/** Long enough for a payout to be called stuck, and for the operator to decide its case. */
const patienceMs = 15_000

/** Sends the seed's workload through the seed's faults, and gives the faults once every one has ended. */
export async function storm(world, { seed, transfers, say }) {
  const { client, pause } = world
  const accountOf = new Map()
  for (const sender of senders) {
    const { name, country, currency, deposit } = sender
    accountOf.set(sender, await client.openAccount(name, { name, country, currency }, deposit))
  }

  const workload = planWorkload(createRandom(seed, 'workload'), transfers, stormMs)
  const requests = workload.map(async (request) => {
    await pause(request.atMs)
    await perform(request, { ...world, accountOf })
  })

  const officeWork = workInOffice(world, createRandom(seed, 'office'), stormMs)

  const orderCount = workload.flatMap(({ orders }) => orders).length
  const sentCount = () => client.told.orders.filter(({ label }) => label.startsWith('request')).length
  const aiming = { oneAimAtATime: pLimit(1), isAllSent: () => sentCount() === orderCount }
  const plan = planFaults(createRandom(seed, 'faults'), stormMs)
  const strikes = plan.map(async ({ name, atMs }, index) => {
    await pause(atMs)
    say(`fault: ${name}`)
    await faults[name]({ ...world, ...aiming }, createRandom(seed, `fault ${index}`))
  })
  const calm = Promise.all(strikes).then(async () => {
    world.databaseProxy.heal()
    for (const { name, address } of Object.values(world.site.partnerByRail)) {
      if (!(await world.controls.isBlacklisted(address))) continue
      say(`a reorg has put ${name} back on the blacklist`)
      await world.controls.unblacklist(address)
    }
    say('the faults have stopped')
  })
  const answered = Promise.all([...requests, officeWork])
  await Promise.all([calm.then(() => passWeeksUntil(answered, world)), answered])
  say('every request has its answer')
  return plan.map(({ name }) => name)
}

/** A cancel stays pending while its provider is silent, which can be for a week, and the operator may leave its case alone. */
async function passWeeksUntil(answered, { railClock, pause }) {
  const isAnswered = answered.then(() => true)
  while (!(await Promise.race([isAnswered, pause(patienceMs)]))) railClock.passHours(7 * 24)
}
