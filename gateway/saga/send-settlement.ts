import assert from 'node:assert/strict'
import type { Address } from 'viem'
import type { Obstacle, Payment, SettlementCall } from '../../chain/index.ts'
import { credit, debit } from '../../ledger/index.ts'
import { unmatchedSettlements, vault } from '../chart.ts'
import type { Gateway } from '../gateway.ts'
import { idDigits } from '../ids.ts'
import { atOnce, type Transfer } from '../transfers/transfer.ts'
import { type ForeignPayment, findForeignPayments } from '../treasury/foreign-payments.ts'
import { reportObstacle } from '../treasury/obstacles.ts'
import { chainTask, insertSettlement } from '../treasury/settlements.ts'
import { commitWork, park } from './apply.ts'
import type { Commit } from './commit.ts'
import { cancelled, type Outcome, refused } from './step.ts'
import { askAgain } from './transition.ts'

type Book = (cohort: Transfer[], commit: Commit) => Promise<void>

const obstacleWaitMaxMs = 5_000
/** A node that misses a few calls is no matter for a person. */
const unreachableTriesMax = 8

const refusalMessages = {
  partner_blacklisted: 'USDC’s issuer has blocked the payout partner’s address.',
  partner_not_listed: 'The payout partner is not listed in the vault.',
}

/** Gets one partner's cohort to a settlement with a nonce, a definite refusal, or a wait. */
export async function sendSettlement(cohort: Transfer[], gateway: Gateway, book: Book): Promise<Transfer[]> {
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
  if (plan.kind === 'already_settled') {
    const taken = cohort.filter((transfer) => plan.sequences.includes(transfer.sequence))
    return commitPart(taken, (part, unit) =>
      park(part, unit, 'The vault has paid its number, and its event is not seen yet.'),
    )
  }

  const stopped = cohort.filter((transfer) => transfer.progress.remarks.cancel === 'requested')
  if (stopped.length > 0) return commitPart(stopped, async (part) => part.map(() => cancelled))

  switch (plan.kind) {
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

/** Takes over payments that the chain has already made for these transfers, as after a restore from a backup. */
async function adopt(
  cohort: Transfer[],
  payments: Map<string, ForeignPayment>,
  partner: Address,
  unit: Commit,
  book: Book,
): Promise<Outcome[]> {
  const paymentFor = (transfer: Transfer): ForeignPayment => payments.get(transfer.id) as ForeignPayment
  const fits = (transfer: Transfer): boolean =>
    paymentFor(transfer).usdc === transfer.usdc.amount &&
    paymentFor(transfer).partnerAddress.toLowerCase() === partner.toLowerCase()

  const [matching, differing] = [cohort.filter(fits), cohort.filter((transfer) => !fits(transfer))]
  await book(matching, unit)
  await unit.post(
    matching.map(({ sequence, usdc }) => ({
      kind: 'settlement_matched',
      subject: sequence,
      entries: [debit(vault, usdc), credit(unmatchedSettlements, usdc)],
    })),
  )
  const parked = await park(differing, unit, 'The chain has settled its id already, for another amount or partner.')
  return cohort.map((transfer) => {
    const { settlement, logIndex } = paymentFor(transfer)
    return fits(transfer)
      ? { kind: 'done', record: { settlement, logIndex, gasShareWei: 0n } }
      : (parked[differing.indexOf(transfer)] as Outcome)
  })
}
