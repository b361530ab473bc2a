import assert from 'node:assert/strict'
import { setMaxListeners } from 'node:events'
import type { CallOptions, Payout, Rail, RailAnswer } from '../../../rails/index.ts'
import type { Account } from '../../records/accounts.ts'
import { payoutKey } from '../../records/transfers/payout.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { SagaServices } from '../services.ts'
import { questionFor } from './state.ts'

/** A rail's answer, with the question that got it. */
export interface RailReply {
  asked: 'submit' | 'status' | 'recall' | 'nothing'
  answer: RailAnswer
}

/** Shorter than a job's life, so that a slow rail rarely makes a twin. */
export const railTimeoutMs = 5_000
const concurrencyDefault = 16
const unknown: RailAnswer = { kind: 'unknown' }

/** Asks one rail about each transfer, within one deadline. Those whose turn never came were asked `nothing`. */
export async function askRail(
  cohort: Transfer[],
  { settings }: Pick<SagaServices, 'settings'>,
  senders: Map<number, Account>,
): Promise<Map<number, RailReply>> {
  const { rail: name } = cohort[0] as Transfer
  const { rail } = settings.corridors[name] ?? assert.fail(`The rail ${name} is no longer configured.`)
  const replies = new Map<number, RailReply>(
    cohort.map(({ sequence }) => [sequence, { asked: 'nothing', answer: unknown }]),
  )

  const deadline = new AbortController()
  const options = { signal: deadline.signal }
  setMaxListeners(0, deadline.signal)
  const queue = cohort.values()
  async function askInTurn(): Promise<void> {
    for (const transfer of queue) {
      if (deadline.signal.aborted) return
      const sender = senders.get(transfer.account) as Account
      const asked = questionFor(transfer.progress)
      replies.set(transfer.sequence, { asked, answer: unknown })
      replies.set(
        transfer.sequence,
        await ask(rail, asked, transfer, sender, options).catch(() => ({ asked, answer: unknown })),
      )
    }
  }

  const askers = Array.from({ length: Math.min(cohort.length, rail.concurrencyMax ?? concurrencyDefault) }, askInTurn)
  await new Promise<unknown>((resolve) => {
    const timer = setTimeout(resolve, railTimeoutMs)
    Promise.all(askers)
      .finally(() => clearTimeout(timer))
      .then(resolve)
  })
  deadline.abort()
  return new Map(replies)
}

async function ask(
  rail: Rail,
  asked: RailReply['asked'],
  transfer: Transfer,
  sender: Account,
  options: CallOptions,
): Promise<RailReply> {
  const payout = payoutOf(transfer, sender)
  if (asked === 'submit' || asked === 'recall')
    return { asked, answer: (await rail[asked]?.(payout, options)) ?? unknown }

  const answer = (await rail.status(payout.key, options)) ?? unknown
  const { payout: state, verdict } = transfer.progress
  const needsSubmitting = answer.kind === 'not_found' || answer.kind === 'try_later'
  const maySubmit = state.kind !== 'unsent' && !verdict && !options.signal?.aborted
  return needsSubmitting && maySubmit ? ask(rail, 'submit', transfer, sender, options) : { asked, answer }
}

const payoutOf = ({ id, receive, recipient, reference }: Transfer, sender: Account): Payout => ({
  attempt: 1,
  sender: { name: sender.name, type: sender.type, country: sender.country },
  key: payoutKey(id),
  transferId: id,
  amount: receive,
  recipient: { name: recipient.name, account: recipient.account },
  reference,
})
