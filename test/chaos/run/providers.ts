import { createRegistry, createSimulator } from '../../../rails/index.ts'

/** The habits of the realistic profile, at a pace that a run of a minute can afford. */
const quickened = { callSeconds: [0.05, 1.5], resultSeconds: [0.5, 8], floatEur: 20_000, floatRefillSeconds: 4 }

/** The others answer at once, and have a recall. Both kinds sometimes fail an attempt. */
const realisticRails = ['mpesa', 'mtn_momo', 'nip', 'sepa_credit']

/** The rails that change provider during a run, and the partner of each one's successor. */
export const successorPartners = { mtn_momo: 'kenya', faster_payments: 'europe', eft: 'uk' }

/** Gives the simulator of a rail's first provider, or with `suffix` that of its successor. */
export function simulatorOf(rail, { db, now, seed, suffix = undefined }) {
  const isRealistic = realisticRails.includes(rail)
  return createSimulator({
    rails: createRegistry(),
    ...{ db, now, suffix, flakySeed: seed },
    profile: isRealistic ? 'realistic' : 'instant',
    // Long enough that a process can die before a provider has acted, and after.
    habits: isRealistic ? quickened : { callSeconds: [0.12, 0.12] },
    faults: { outage: 0, failure: 0.08 },
  })
}
