import { forEachTransfer, isRefunded, sum, units, wasPaidOut } from './dossier.ts'

const lossAccount = 'expenses:payout-loss'

/** How the last attempt may stand, for each way that a transfer ends on its provider's word. */
const lastStatusesFor = {
  completed: ['paid'],
  returned: ['returned'],
  compensated: ['absent', 'rejected', 'recalled', 'failed'],
  rejected: ['absent', 'rejected', 'recalled', 'failed'],
}

const isClosedUnpaid = ({ status }) => ['rejected', 'recalled', 'failed'].includes(status)

/** The gateway against each provider's record of each attempt. */
export const payoutRules = {
  'the recipient is paid once, as quoted, or not at all': forEachTransfer(function* (dossier) {
    const { transfer, order, payouts, isOnOperatorsWord } = dossier
    const paid = payouts.filter(wasPaidOut)
    if (paid.length > 1) yield `the rails paid it ${paid.length} times`
    const status = (paid[0] ?? payouts.at(-1))?.status ?? 'absent'
    if (!isOnOperatorsWord && lastStatusesFor[transfer.status]?.includes(status) === false) {
      yield `on the rail it is ${status}`
    }

    // A batch's answer has no price for each row.
    const quoted = order?.receive ?? transfer.receive
    for (const { rail, amount, currency } of paid) {
      if (rail !== order?.rail || amount !== units(quoted.amount) || currency !== quoted.currency) {
        yield `${rail} paid ${amount} minor units of ${currency}, for a quote of ${quoted.amount} ${quoted.currency}`
      }
    }
  }),

  'an attempt starts only once the one before has failed': forEachTransfer(function* ({ transfer, payouts }) {
    for (const [index, { key, attempt, followedPending }] of payouts.entries()) {
      const before = payouts[index - 1]
      const derived = `${transfer.id}:payout${before ? `:${index + 1}` : ''}`
      if (attempt !== index + 1 || key !== derived) yield `record ${index + 1} is attempt ${attempt}, under ${key}`
      if (before && before.status !== 'failed') yield `attempt ${attempt} follows one that is ${before.status}`
      if (followedPending) yield `attempt ${attempt} was made while the one before was pending`
    }
  }),

  'a payout stays with one provider': forEachTransfer(function* ({ transfer, payouts }) {
    const providers = [...new Set(payouts.map(({ provider }) => `simulated-${provider}`))]
    // A transfer that was refunded may show no payout.
    const owner = transfer.payout?.provider ?? providers[0]
    if (providers.some((provider) => provider !== owner)) yield `it belongs to ${owner}, and is known to [${providers}]`
  }),

  // A call whose intent was committed before the stop may leave after it. A process has at most one such call.
  'nothing stopped is submitted': forEachTransfer(function* ({ transfer: { timeline }, stops, submissions }) {
    const timesOf = (event) => timeline.filter((line) => line.event === event).map(({ at }) => Date.parse(at))
    for (const { by, fromMs, untilMs = Number.POSITIVE_INFINITY } of stops) {
      const endMs = Math.min(untilMs, ...(by === 'a list' ? timesOf('approved') : []))
      const isStopped = (atMs) => atMs > fromMs && atMs < endMs
      const callers = submissions.filter(({ hasEnded, atMs }) => !hasEnded && isStopped(atMs)).map(({ from }) => from)
      const isIntended = callers.length > 0 && timesOf('submitted').some(isStopped)
      if (isIntended || new Set(callers).size < callers.length) return yield `it was submitted after ${by}`
    }
  }),

  'nothing is unwound past the pivot': forEachTransfer(function* (dossier, evidence) {
    const { transfer, journals, payouts, submissions, isOnOperatorsWord } = dossier
    const turnedAway = submissions.filter(({ kind }) => kind === 'try_later').length
    const mayHaveArrived = evidence.submissions
      ? submissions.filter(({ hasEnded }) => !hasEnded).length > turnedAway
      : transfer.timeline.some(({ step, event }) => step === 'payout' && event === 'submitted')
    const isPastPivot = mayHaveArrived || payouts.length > 0
    const isClosed = payouts.length > 0 && payouts.every(isClosedUnpaid)
    if (isPastPivot && !isClosed && !isOnOperatorsWord && journals.some(({ kind }) => kind === 'reversal')) {
      yield 'it was unwound, and the rail has not closed its key'
    }
  }),

  'an operator never overrules a provider that answers': forEachTransfer(function* (dossier) {
    const { transfer, replies, isOnOperatorsWord } = dossier
    if (!isOnOperatorsWord) return
    const refundedAtMs = Date.parse(transfer.timeline.find(({ event }) => event === 'refused')?.at)
    const last = replies.findLast(({ atMs }) => atMs <= refundedAtMs)
    if (['pending', 'paid'].includes(last?.kind)) yield `it was refunded when the provider had just said ${last.kind}`
  }),

  'a payment after a refund is booked as a loss, and has a case': forEachTransfer(function* (dossier) {
    const { transfer, payouts, journals, settled, cases } = dossier
    const isLost = isRefunded(transfer) && payouts.some(({ status }) => status === 'paid')
    const entries = journals.flatMap((journal) => journal.entries)
    const booked = sum(entries.filter(({ account }) => account === lossAccount).map(({ amount }) => amount))
    const lost = isLost ? settled[0]?.amount : 0n
    if (booked !== lost) yield `${lost} was lost, and ${booked} is booked`
    if (isLost && !cases.some(({ kind }) => kind === 'paid_after_refund')) yield 'it was paid, and has no case'
  }),
}
