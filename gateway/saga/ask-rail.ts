import assert from 'node:assert/strict'
import { setMaxListeners } from 'node:events'
import type { CallOptions, Payout, Rail, RailAnswer } from '../../rails/index.ts'
import type { Gateway } from '../gateway.ts'
import { isId } from '../ids.ts'
import type { Transfer } from '../transfers/transfer.ts'

/** A rail's answer, with the question that got it. */
export interface Heard {
  asked: 'submit' | 'status' | 'recall' | 'nothing'
  answer: RailAnswer
}

/** Shorter than a job's life, so that a slow rail rarely makes a twin. */
export const railTimeoutMs = 5_000
const concurrencyDefault = 16
const unknown: RailAnswer = { kind: 'unknown' }

/** Derived, never random: every try, by any process and from any copy of the database, has the same one. */
export const payoutKey = (transferId: string): string => `${transferId}:payout`

export function transferIdOfKey(key: string): string | undefined {
  const id = key.slice(0, key.lastIndexOf(':'))
  return isId('tr', id) && key === payoutKey(id) ? id : undefined
}

/** Asks one rail about each transfer, within one deadline. Those whose turn never came were asked `nothing`. */
export async function askRail(cohort: Transfer[], { settings }: Gateway): Promise<Map<number, Heard>> {
  const { rail: name } = cohort[0] as Transfer
  const { rail } = settings.corridors[name] ?? assert.fail(`The rail ${name} is no longer configured.`)
  const heard = new Map<number, Heard>(cohort.map(({ sequence }) => [sequence, { asked: 'nothing', answer: unknown }]))

  const deadline = new AbortController()
  const options = { signal: deadline.signal }
  setMaxListeners(0, deadline.signal)
  const queue = cohort.values()
  async function askInTurn(): Promise<void> {
    for (const transfer of queue) {
      if (deadline.signal.aborted) return
      const asked = questionFor(transfer)
      heard.set(transfer.sequence, { asked, answer: unknown })
      heard.set(transfer.sequence, await ask(rail, asked, transfer, options).catch(() => ({ asked, answer: unknown })))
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
  return new Map(heard)
}

function questionFor({ progress: { payoutIntent, remarks } }: Transfer): Heard['asked'] {
  // A cancel came first. Only a restored database can have forgotten an intent, and this is how it finds out.
  if (!payoutIntent) return 'status'
  if (remarks.cancel === 'requested' || remarks.verdict?.decision === 'refund') return 'recall'
  return remarks.waiting || remarks.verdict ? 'status' : 'submit'
}

async function ask(rail: Rail, asked: Heard['asked'], transfer: Transfer, options: CallOptions): Promise<Heard> {
  const payout = payoutOf(transfer)
  if (asked === 'submit' || asked === 'recall')
    return { asked, answer: (await rail[asked](payout, options)) ?? unknown }

  const answer = (await rail.status(payout.key, options)) ?? unknown
  const { payoutIntent, remarks } = transfer.progress
  const needsSubmitting = answer.kind === 'not_found' || answer.kind === 'try_later'
  const maySubmit = payoutIntent && !remarks.verdict && !options.signal?.aborted
  return needsSubmitting && maySubmit ? ask(rail, 'submit', transfer, options) : { asked, answer }
}

const payoutOf = ({ id, receive, recipient, reference }: Transfer): Payout => ({
  key: payoutKey(id),
  transferId: id,
  amount: receive,
  recipient: { name: recipient.name, account: recipient.account },
  reference,
})
