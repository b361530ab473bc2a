import { once } from 'node:events'
import { accountOn, order } from '../../support/api.ts'

const plenty = '9000000.00'

/** One runs out of money part of the way through, and one is in a blocked country. */
export const senders = [
  { name: 'Lena Vogt', country: 'DE', currency: 'EUR', deposit: plenty, weight: 12 },
  { name: 'Marc Aubert', country: 'FR', currency: 'EUR', deposit: plenty, weight: 6 },
  { name: 'Holly Marsh', country: 'GB', currency: 'GBP', deposit: plenty, weight: 10 },
  { name: 'Dana Whitfield', country: 'US', currency: 'USD', deposit: plenty, weight: 10 },
  { name: 'Sean Doyle', country: 'IE', currency: 'EUR', deposit: '1500.00', weight: 1 },
  { name: 'Rosa Ferrer', country: 'CU', currency: 'USD', deposit: plenty, weight: 1 },
]

const testNames = [
  'Test Rejected',
  'Test Reply Lost',
  'Test Pending',
  'Test Returned',
  'Test Fails Once',
  'Test Fails Always',
  'Test No Answer',
]
const weightedSenders = senders.flatMap((sender) => Array(sender.weight).fill(sender))

const rails = Object.keys(accountOn)
const burstEveryMs = 500
const railWaitMaxMs = 10_000

function drawOrder(random, { currency }, rail, isReviewed) {
  const name = isReviewed ? 'Test Sanctioned' : random.chance(0.3) ? random.pick(testNames) : 'Amina Otieno'
  return order({ rail, name, currency, amount: `${random.between(5, 900)}.${random.between(10, 99)}` })
}

/** The requests of a run, in bursts: `count` transfers, some in batches, and a few more that may lack the funds. */
export function planWorkload(random, count, stormMs) {
  const requests = []
  for (let left = count; left > 0; ) {
    const sender = random.pick(weightedSenders)
    const isBatch = sender.weight > 1 && random.chance(0.08)
    // The operator leaves some reviews alone, and then only a cancel ends them.
    const isReviewed = !isBatch && random.chance(0.02)
    const size = isBatch ? random.between(1, Math.min(left, Math.ceil(count / 15))) : 1
    const itsRails = [random.pick(rails), random.pick(rails)]
    const cancelMoment = random.pick([0, 300, 2_000, 'at the rail', 'at the rail'])
    requests.push({
      key: `request ${requests.length}`,
      atMs: random.between(0, (stormMs - 3_000) / burstEveryMs) * burstEveryMs,
      sender,
      isBatch,
      orders: Array.from({ length: size }, () => drawOrder(random, sender, random.pick(itsRails), isReviewed)),
      twice: random.chance(0.1),
      cancel: isReviewed ? 2_000 : random.chance(0.2) ? cancelMoment : undefined,
    })
    if (sender.deposit === plenty) left -= size
  }
  return requests
}

/** Makes a request, and its cancel: after so many milliseconds, or as a gateway is asking the rail to pay it. */
export async function perform({ key, sender, isBatch, orders, twice, cancel }, { client, accountOf, fleet, pause }) {
  const accepted = isBatch
    ? await client.sendBatch(key, accountOf.get(sender), orders, { twice })
    : await client.send(key, accountOf.get(sender), orders[0], { twice })
  if (!accepted || cancel === undefined) return

  const [transferId] = accepted.transfer_ids ?? [accepted.id]
  if (cancel === 'at the rail')
    await Promise.race([once(fleet.railCalls, `${transferId}:payout`), pause(railWaitMaxMs)])
  else await pause(cancel)
  await (isBatch ? client.cancelBatch(accepted.id) : client.cancel(accepted.id))
}
