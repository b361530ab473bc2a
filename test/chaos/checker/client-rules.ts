import { forEachTransfer, groupBy, isRefunded, wasPaidOut } from './dossier.ts'

const endings = ['completed', 'returned', 'compensated', 'rejected']

/** The status that a line of the timeline leads to, if it changes it. */
function statusAfter({ step, event }, before, { failure }) {
  const wasScreenedOut = ['country_blocked', 'screening_rejected'].includes(failure?.code)
  const byStep = {
    'hold done': 'processing',
    'hold undone': wasScreenedOut ? 'rejected' : 'compensated',
    'payout done': 'completed',
  }
  const atAnyStep = {
    sent_to_review: 'in_review',
    approved: 'processing',
    refused: 'compensating',
    undo_refused: 'compensation_failed',
    resumed: before === 'in_review' ? 'processing' : 'compensating',
    returned: 'returned',
  }
  return byStep[`${step} ${event}`] ?? atAnyStep[event]
}

/** The gateway against what it told its clients. */
export const clientRules = {
  *'every accepted transfer exists and has ended'({ told, shown }) {
    const statuses = new Map(shown.transfers.map(({ id, status }) => [id, status]))
    for (const { label, ids } of told.orders) {
      const [id] = ids
      if (id && !endings.includes(statuses.get(id))) yield `${id} (${label}) is ${statuses.get(id) ?? 'missing'}`
    }
  },

  *'each key made one transfer, and a refused request made none'({ told, shown }) {
    const madeBy = groupBy(shown.transfers, (transfer) => transfer.external_id)
    for (const { label, ids } of told.orders) {
      const made = madeBy(label).map((transfer) => transfer.id)
      const named = [...new Set(ids)]
      if (made.length > 1 || `${made}` !== `${named}`) yield `${label} was answered [${named}] and made [${made}]`
    }
    const labels = new Set(told.orders.map((order) => order.label))
    for (const { id, external_id } of shown.transfers) if (!labels.has(external_id)) yield `nobody asked for ${id}`
  },

  'every cancel ended as its answer said': forEachTransfer(function* ({
    transfer,
    cancels,
    payouts,
    isOnOperatorsWord,
  }) {
    const code = transfer.failure?.code
    const isUnpaid = isOnOperatorsWord || !payouts.some(wasPaidOut)
    const wasUnderWay = isOnOperatorsWord || payouts.some(({ status }) => status !== 'recalled')
    for (const cancel of cancels) {
      const isTrue = cancel.accepted
        ? isRefunded(transfer) && isUnpaid && (cancel.code ?? code) === code
        : code !== 'cancelled' && wasUnderWay
      if (!isTrue) yield `its cancel was ${cancel.accepted ? 'accepted' : 'too late'}, and its failure is ${code}`
    }
    if (code === 'cancelled' && cancels.length === 0) yield 'nobody cancelled it'
  }),

  'each status change has its event': forEachTransfer(function* ({ transfer, events }) {
    const changes = transfer.timeline.reduce(
      (past, line) => past.concat(statusAfter(line, past.at(-1), transfer) ?? []),
      [],
    )
    const announced = events.map((event) => event.status)
    if (`${announced}` !== `${changes}` || announced.at(-1) !== transfer.status) {
      yield `it went through [${changes}], and its events are [${announced}]`
    }
  }),

  *'each batch is announced once, after its transfers have ended'({ shown: { batches, transfers, events } }) {
    const membersOf = groupBy(transfers, (transfer) => transfer.batch_id)
    const ended = new Set()
    const announced = groupBy(events, (event) => event.batchId)
    for (const { transferId, batchId, status } of events) {
      if (endings.includes(status)) ended.add(transferId)
      const open = batchId && membersOf(batchId).find(({ id }) => !ended.has(id))
      if (open) yield `${batchId} was announced before ${open.id} had ended`
    }
    for (const { id } of batches) if (announced(id).length !== 1) yield `${id} has ${announced(id).length} events`
  },

  *'a reader that followed the feed missed nothing'({ told, shown }) {
    const feed = shown.events.map((event) => event.id)
    const longer = feed.length > told.events.length ? feed : told.events
    const place = longer.findIndex((_, index) => feed[index] !== told.events[index])
    if (place >= 0) yield `event ${place} is ${feed[place]}, and the reader got ${told.events[place]}`
  },
}
