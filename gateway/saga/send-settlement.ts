import assert from 'node:assert/strict'
import type { Obstacle, Payment, Plan, SettlementCall } from '../../chain/index.ts'
import type { Gateway } from '../gateway.ts'
import { idDigits } from '../ids.ts'
import { atOnce, type Transfer } from '../transfers/transfer.ts'
import { adopt, type BookSettled } from '../treasury/adopt.ts'
import { findForeignPayments } from '../treasury/foreign-payments.ts'
import { reportObstacle } from '../treasury/obstacles.ts'
import { chainTask, insertSettlement } from '../treasury/settlements.ts'
import { commitWork, park } from './apply.ts'
import type { Commit } from './commit.ts'
import { cancelled, type Outcome, refused } from './step.ts'
import { askAgain } from './transition.ts'

const obstacleWaitMaxMs = 5_000
/** A node that misses a few calls is no matter for a person. */
const unreachableTriesMax = 8

const refusalMessages = {
  partner_blacklisted: 'USDC’s issuer has blocked the payout partner’s address.',
  partner_not_listed: 'The payout partner is not listed in the vault.',
}

/** Gets one partner's cohort to a settlement with a nonce, a definite refusal, or a wait. */
export async function sendSettlement(cohort: Transfer[], gateway: Gateway, book: BookSettled): Promise<Transfer[]> {
  const { partner } = cohort[0] as Transfer
  const address = gateway.settings.partners[partner] ?? assert.fail(`The partner ${partner} is no longer configured.`)
  const commitPart = async (part: Transfer[], work: Parameters<typeof commitWork>[2]): Promise<Transfer[]> => {
    const taken = new Set(part)
    return [...(await commitWork(gateway, part, work)), ...cohort.filter((transfer) => !taken.has(transfer))]
  }

  const foreign = await findForeignPayments(gateway.db, cohort)
  const paid = cohort.filter((transfer) => foreign.has(transfer.id))
  if (paid.length > 0) return commitPart(paid, (part, unit) => adopt(part, foreign, address, unit, book))

  const plan = await gateway.chain.plan(address, cohort.map(paymentOf))
  const stopped = cohort.filter(
    ({ progress, sequence }) => progress.remarks.cancel === 'requested' && isUnpaid(sequence, plan),
  )
  if (stopped.length > 0) return commitPart(stopped, async (part) => part.map(() => cancelled))

  switch (plan.kind) {
    case 'already_settled': {
      const taken = cohort.filter((transfer) => plan.sequences.includes(transfer.sequence))
      return commitPart(taken, (part, unit) =>
        park(part, unit, 'The vault has paid its number, and no event names it yet.'),
      )
    }
    case 'refused':
      return commitPart(cohort, async (part) => part.map(() => refused(plan.code, refusalMessages[plan.code])))
    case 'wait':
      return commitPart(cohort, (part, unit) => waitOut(part, plan.obstacle, unit))
    case 'ready': {
      const sent = await commitPart(cohort, (part, unit) => enqueue(part, cohort.length, plan.call, unit))
      gateway.jobs.hasten(chainTask)
      return sent
    }
  }
}

/** Whether the vault has shown that it did not pay this transfer. Until it has, a cancel refunds nothing. */
function isUnpaid(sequence: number, plan: Plan): boolean {
  if (plan.kind === 'wait') return plan.obstacle !== 'node_unreachable' && plan.obstacle !== 'not_operator'
  // The event of a recorded payment is in the books, where the commit looks for it. If it is not, it named another id.
  return plan.kind !== 'already_settled' || !plan.sequences.includes(sequence) || plan.recorded.includes(sequence)
}

const paymentOf = ({ id, sequence, usdc }: Transfer): Payment => ({
  transferId: `0x${idDigits(id)}`,
  sequence,
  amount: usdc.amount,
})

async function enqueue(cohort: Transfer[], planned: number, call: SettlementCall, unit: Commit): Promise<Outcome[]> {
  // The call pays a transfer that has since been cancelled, or that a twin has sent. Plan again without it.
  if (cohort.length < planned) return cohort.map(() => ({ kind: 'waiting', until: atOnce }))

  const chainTransaction = await unit.gateway.chain.enqueue(unit.tx, call)
  const settlement = await insertSettlement(unit, chainTransaction, call.partner, cohort)
  const sent: Outcome = { kind: 'waiting', until: null, happening: 'submitted', record: { settlement } }
  return cohort.map(() => sent)
}

async function waitOut(cohort: Transfer[], obstacle: Obstacle, { tx, now }: Commit): Promise<Outcome[]> {
  const lasting = cohort.some(({ progress }) => (progress.remarks.waiting?.tries ?? 0) >= unreachableTriesMax)
  if (obstacle !== 'node_unreachable' || lasting) await reportObstacle(tx, obstacle, now)
  return cohort.map((transfer) => askAgain(transfer, now, obstacleWaitMaxMs))
}
