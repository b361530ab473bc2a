/** Minor units of an amount that was given with all its decimals. */
export const units = (text) => BigInt(text.replace('.', ''))

export const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0n)

export const isRefunded = ({ status }) => status === 'compensated' || status === 'rejected'

/** The rail has paid the recipient, even if the money has since come back. */
export const wasPaidOut = ({ status }) => status === 'paid' || status === 'returned'

/** What a transfer's open case says is blocked, in minor units. */
export const blockedOf = ({ cases }) =>
  sum(
    cases
      .filter(({ kind, status }) => kind === 'funds_blocked' && status === 'open')
      .map(({ evidence }) => units(evidence.blocked.amount)),
  )

export function groupBy(items, keyOf) {
  const groups = new Map()
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item])
  return (key) => groups.get(key) ?? []
}

/** Gathers, for each transfer that the gateway shows, what every source says about it. */
export function dossiersOf({ told, shown, chain, rails, replies, submissions }) {
  // A run may have a rail pay a key that it had failed. Once that has come back, only its journals are left of it.
  const isBroken = ({ key, status }) => status === 'returned' && told.brokenKeys.includes(key)
  const sources = {
    cancels: told.cancels,
    journals: shown.journals,
    clears: shown.clears,
    events: shown.events,
    settled: chain.settled,
    payouts: rails.map((record) => (isBroken(record) ? { ...record, status: 'failed', isBroken: true } : record)),
    replies,
    submissions: submissions ?? [],
    stops: told.stops.flatMap((stop) => stop.transferIds.map((transferId) => ({ ...stop, transferId }))),
    cases: shown.cases,
  }
  const lookups = Object.entries(sources).map(([name, rows]) => [name, groupBy(rows, (row) => row.transferId)])
  const ordersFor = groupBy(told.orders, (order) => order.label)
  const refundsOf = groupBy(
    told.decisions.filter(({ decision, refusal }) => decision === 'refund' && refusal !== 'decision_refused'),
    (each) => each.transferId,
  )
  return shown.transfers.map((transfer) => ({
    transfer,
    isOnOperatorsWord:
      ['payout_failed', 'cancelled', 'screening_rejected'].includes(transfer.failure?.code) &&
      refundsOf(transfer.id).length > 0,
    order: ordersFor(transfer.external_id)[0],
    ...Object.fromEntries(lookups.map(([name, rowsOf]) => [name, rowsOf(transfer.id)])),
  }))
}

/** Makes a rule of a generator that finds fault with one transfer. */
export const forEachTransfer = (judge) =>
  function* (evidence, dossiers) {
    for (const dossier of dossiers) {
      const { id, external_id: label, status } = dossier.transfer
      for (const fault of judge(dossier, evidence)) yield `${id} (${label}, ${status}): ${fault}`
    }
  }
