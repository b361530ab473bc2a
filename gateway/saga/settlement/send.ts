import assert from 'node:assert/strict'
import type { Chain, Payment, Plan, SettlementBlockReason, SettlementCall } from '../../../chain/index.ts'
import { idDigits } from '../../platform/ids.ts'
import { readBlockers } from '../../records/blockers.ts'
import { findForeignPayments, insertSettlement } from '../../records/settlements.ts'
import { dueNow, type Transfer } from '../../records/transfers/transfer.ts'
import { blockReasonOf, isLasting, waitWhileBlocked } from '../gate.ts'
import type { Lists } from '../lists.ts'
import { amend, backOff, commitCohort, park, waiting } from '../progress.ts'
import { chainTask } from '../queues.ts'
import { screenAgain } from '../rescreen.ts'
import type { SagaServices } from '../services.ts'
import { type Commit, cancelled, type Outcome, refused, type Transact, type Work } from '../step.ts'
import { adopt } from './adopt.ts'
import { liftDailyLimit, reportBarredPartner, reportBlock } from './blocks.ts'

const blockedWaitMaxMs = 5_000
/** This wait can last a day, and each try costs a dozen calls to the node. */
const limitWaitMaxMs = 60_000
/** Long enough for the part of a cohort that fits to get its nonce first. */
const limitWaitFirstMs = 2_000
/** A node that misses a few calls is no matter for a person. */
const unreachableTriesMax = 8

const refusalMessages = {
  partner_blacklisted: 'USDC’s issuer has blocked the payout partner’s address.',
  partner_not_listed: 'The payout partner is not listed in the vault.',
}

/** Gets one partner's cohort to a settlement with a nonce, a definite refusal, or a wait. */
export async function sendSettlement(
  cohort: Transfer[],
  services: Pick<SagaServices, 'db' | 'chain' | 'jobs' | 'lists' | 'settings'>,
  transact: Transact,
): Promise<void> {
  const { partner } = cohort[0] as Transfer
  const address = services.settings.partners[partner] ?? assert.fail(`The partner ${partner} is no longer configured.`)
  /** Commits a change to part of the cohort, and starts again with the rest. */
  async function changePart(part: Transfer[], change: Parameters<typeof commitCohort>[2]): Promise<void> {
    await commitCohort(transact, part, change)
    const taken = new Set(part)
    const rest = cohort.filter((transfer) => !taken.has(transfer))
    if (rest.length > 0) await sendSettlement(rest, services, transact)
  }
  const commitPart = (part: Transfer[], work: Work): Promise<void> =>
    changePart(part, async (unchanged, commit) => commit.apply(unchanged, await work(unchanged, commit)))

  const [foreign, blockers] = await Promise.all([
    findForeignPayments(services.db, cohort),
    readBlockers(services.db, { cohort, rails: services.settings.rails }),
  ])
  const paid = cohort.filter((transfer) => foreign.has(transfer.id))
  if (paid.length > 0) return commitPart(paid, (part, commit) => adopt(part, foreign, address, commit))

  // A transfer that is being cancelled is not held here, because the vault must first be asked whether it has paid.
  const blocked = cohort.filter((transfer) => isLasting(blockReasonOf(blockers, transfer)))
  if (blocked.length > 0) return changePart(blocked, (part, commit) => waitOrRescreen(part, commit, services.lists))

  const plan = await services.chain.plan(address, cohort.map(paymentOf), { countsUnmined: hasWaited(cohort) })
  const cancelling = cohort.filter(
    ({ progress, sequence }) => progress.cancel === 'requested' && isUnpaid(sequence, plan),
  )
  if (cancelling.length > 0) return commitPart(cancelling, async (part) => part.map(() => cancelled))

  switch (plan.kind) {
    case 'already_settled': {
      const taken = cohort.filter((transfer) => plan.sequences.includes(transfer.sequence))
      return commitPart(taken, (part, commit) =>
        park(part, commit, 'The vault has paid its number, and no event names it yet.'),
      )
    }
    case 'refused':
      return commitPart(cohort, async (part, { tx, now }) => {
        await reportBarredPartner(tx, partner, plan.code, now)
        return part.map(() => refused(plan.code, refusalMessages[plan.code]))
      })
    case 'wait': {
      const held = plan.sequences && new Set(plan.sequences)
      const delayed = held ? cohort.filter(({ sequence }) => held.has(sequence)) : cohort
      return commitPart(delayed, (part, commit) => waitOut(part, plan.blockReason, commit))
    }
    case 'ready': {
      await commitPart(cohort, (part, commit) => enqueue(part, cohort.length, plan.call, services.chain, commit))
      services.jobs.runNow(chainTask)
    }
  }
}

/** Screens again those that only a changed list holds back, and has the rest wait until they are woken. */
async function waitOrRescreen(cohort: Transfer[], commit: Commit, lists: Lists): Promise<Transfer[]> {
  const blockers = await readBlockers(commit.tx, { cohort, rails: commit.settings.rails })
  const isUnscreened = (transfer: Transfer): boolean => blockReasonOf(blockers, transfer)?.cause === 'screening'
  const screened = await screenAgain(cohort.filter(isUnscreened), commit, lists)
  return [...cohort.filter((transfer) => !isUnscreened(transfer)), ...screened].map((transfer) => {
    const block = blockReasonOf(blockers, transfer)
    return amend(
      transfer,
      isLasting(block) ? waitWhileBlocked(transfer, block, commit.now) : { dueAt: dueNow },
      commit.now,
    )
  })
}

/** Whether the vault has shown that it did not pay this transfer. Until it has, a cancel refunds nothing. */
function isUnpaid(sequence: number, plan: Plan): boolean {
  if (plan.kind === 'wait') return plan.blockReason !== 'node_unreachable' && plan.blockReason !== 'not_operator'
  // The event of a recorded payment is in the books, where the commit looks for it. If it is not, it named another id.
  return plan.kind !== 'already_settled' || !plan.sequences.includes(sequence) || plan.recorded.includes(sequence)
}

const hasWaited = (cohort: Transfer[]): boolean => cohort.some(({ progress }) => progress.retry)

const paymentOf = ({ id, sequence, usdc }: Transfer): Payment => ({
  transferId: `0x${idDigits(id)}`,
  sequence,
  amount: usdc.amount,
})

async function enqueue(
  cohort: Transfer[],
  planned: number,
  call: SettlementCall,
  chain: Chain,
  commit: Commit,
): Promise<Outcome[]> {
  const { tx, now } = commit
  // The call pays a transfer that has since been cancelled, or that another worker has sent. Plan again without it.
  if (cohort.length < planned) return cohort.map(() => ({ kind: 'waiting', until: dueNow }))

  if (hasWaited(cohort)) await liftDailyLimit(commit)
  const chainTransaction = await chain.enqueue(tx, call)
  const settlement = await insertSettlement(tx, chainTransaction, call.partner, cohort, now)
  const sent: Outcome = { kind: 'waiting', until: null, event: 'submitted', record: { settlement, retry: undefined } }
  return cohort.map(() => sent)
}

async function waitOut(cohort: Transfer[], reason: SettlementBlockReason, { tx, now }: Commit): Promise<Outcome[]> {
  const lasting = cohort.some(({ progress }) => (progress.retry?.tries ?? 0) >= unreachableTriesMax)
  if (reason !== 'node_unreachable' || lasting) await reportBlock(tx, reason, now)
  return cohort.map((transfer) =>
    waiting(
      reason === 'daily_limit'
        ? backOff(transfer, now, limitWaitMaxMs, 'settlement', limitWaitFirstMs)
        : backOff(transfer, now, blockedWaitMaxMs, 'settlement'),
    ),
  )
}
