import { freezeCases } from './office-hours.ts'
import { createRandom } from './random.ts'

/** Ending a halt is the restore's own business, and ending a freeze the back office's. */
const isOurs = ({ kind, allowed_decisions }) =>
  kind !== 'chain_diverged' && !freezeCases.includes(kind) && allowed_decisions.length > 0

/** A cancelled payout that its provider can neither find nor close waits for a person, however long. */
export const isDeadEnd = ({ kind, summary }) => kind === 'payout_stuck' && summary.includes('cannot close its key')

/** Another transfer's match has stopped it, so its sender knows of no review to cancel, and it waits for a decision. */
const isFlagged = ({ kind, evidence }) => kind === 'review' && evidence.reasons.includes('account_flagged')

/** An operator who picks among each case's decisions at random, and leaves some cases alone. */
export function randomOperator({ operator, simulators }, seed) {
  const seen = new Set()

  async function receiptAtProvider(transferId) {
    const pages = await Promise.all(simulators.map((simulator) => simulator.payouts({ transferId, limit: 100 })))
    return pages.flatMap(({ records }) => records).find(({ status }) => status === 'paid')?.receipt
  }

  async function decide(item) {
    const random = createRandom(seed, item.id)
    if (random.chance(0.2) && !isDeadEnd(item) && !isFlagged(item)) return
    const decision = random.pick(item.allowed_decisions)
    if (decision !== 'paid') return operator.decide(item, { decision })
    // The one thing that the operator does not make up is a receipt, since no gateway could tell.
    const receipt = await receiptAtProvider(item.transfer_id)
    return operator.decide(item, receipt ? { decision, receipt } : { decision: 'refund' })
  }

  return async () => {
    const fresh = (await operator.openCases()).filter((item) => isOurs(item) && !seen.has(item.id))
    for (const { id } of fresh) seen.add(id)
    await Promise.allSettled(fresh.map(decide))
  }
}
