const find = (rows, wanted) => rows.find((row) => Object.entries(wanted).every(([name, value]) => row[name] === value))
const remove = (rows, row) => rows.splice(rows.indexOf(row), 1)
const repeat = (rows, row) => rows.push({ ...row })
const restate = (balances, account, currency) =>
  Object.assign(find(balances, { account, currency }), { balance: '0.01' })

/** Named parts of the evidence of a run that has a transfer with each of these endings. */
export function partsOf(evidence) {
  const { told, shown, chain, rails } = evidence
  const about = (label) => {
    const transfer = find(shown.transfers, { external_id: label })
    const its = (rows) => rows.filter((row) => row.transferId === transfer.id)
    return {
      transfer,
      order: find(told.orders, { label }),
      journals: its(shown.journals),
      reversals: its(shown.journals).filter(({ kind }) => kind === 'reversal'),
      payout: its(rails)[0],
      attempts: its(rails),
      cases: its(shown.cases),
      settled: its(chain.settled)[0],
      clear: its(shown.clears)[0],
      cancel: its(told.cancels)[0],
      events: its(shown.events),
    }
  }
  const labels = ['paid', 'refunded', 'recalled', 'retried', 'lost', 'frozen', 'blocked', 'released']
  return { ...evidence, ...Object.fromEntries(labels.map((label) => [label, about(label)])) }
}

/** Gives the paid transfer the journal that follows a restore from before its settlement. */
export const takeOverSettlement = ({ shown, paid }) =>
  shown.journals.push({ ...paid.journals.at(-1), id: 'new', kind: 'settlement_matched', entries: [] })

/** For each rule, ways to break it. */
export const plants = {
  'money is blocked only by a decision, and stays so until two people release it': {
    'a refund in spite of a block': ({ shown, blocked }) => remove(shown.journals, blocked.journals.at(-1)),
    'a block that nobody decided': ({ blocked }) => (find(blocked.cases, { kind: 'review' }).decisions = []),
    'blocked money with no open case': ({ blocked }) =>
      (find(blocked.cases, { kind: 'funds_blocked' }).status = 'resolved'),
    'a release by one person': ({ released }) => find(released.cases, { kind: 'funds_blocked' }).decisions.pop(),
  },
  'every accepted transfer exists and has ended': {
    'a lost transfer': ({ shown, paid }) => remove(shown.transfers, paid.transfer),
    'a stuck transfer': ({ paid }) => (paid.transfer.status = 'processing'),
  },
  'each key made one transfer, and a refused request made none': {
    'a second transfer': ({ shown, paid }) => shown.transfers.push({ ...paid.transfer, id: 'tr_twin' }),
    'a replay that names another': ({ paid }) => paid.order.ids.push('tr_twin'),
    'a refusal that was stored': ({ paid }) => (paid.order.ids = []),
  },
  'every cancel ended as its answer said': {
    'an accepted cancel that was paid': ({ recalled }) => (recalled.payout.status = 'paid'),
    'a late cancel that worked': ({ recalled }) => (recalled.cancel.accepted = false),
  },
  'each status change has its event': {
    'a missing event': ({ shown, refunded }) => remove(shown.events, refunded.events[1]),
  },
  'each batch is announced once, after its transfers have ended': {
    'no announcement': ({ shown }) => shown.batches.push({ id: 'bat_1' }),
    'an early announcement'({ shown, paid }) {
      paid.transfer.batch_id = 'bat_1'
      shown.events.unshift({ id: 'evt_1', batchId: 'bat_1' })
    },
  },
  'a reader that followed the feed missed nothing': { 'a skipped event': ({ told }) => told.events.splice(1, 1) },
  'the recipient is paid once, as quoted, or not at all': {
    'a second payout': ({ rails, paid }) => repeat(rails, paid.payout),
    'a payout that is short': ({ paid }) => paid.payout.amount--,
    'a refund that was also paid': ({ refunded }) => (refunded.payout.status = 'paid'),
    'a completion that was never paid': ({ rails, paid }) => remove(rails, paid.payout),
    'two attempts that were both paid': ({ retried }) => (retried.payout.status = 'paid'),
    'a late payment that no operator caused': ({ told }) => (told.decisions = []),
  },
  'an attempt starts only once the one before has failed': {
    'an attempt after a rejection': ({ retried }) => (retried.payout.status = 'rejected'),
    'an attempt beside a pending one': ({ retried }) => (retried.attempts[1].followedPending = true),
    'a skipped attempt': ({ rails, retried }) => remove(rails, retried.payout),
    'a key that is not derived': ({ retried }) => (retried.attempts[1].key += '-again'),
  },
  'a payout stays with one provider': {
    'a second attempt at another provider': ({ retried }) => (retried.attempts[1].provider = 'mpesa-b'),
  },
  'an operator never overrules a provider that answers': {
    'a refund just after "pending"': ({ replies, lost }) =>
      replies.push({ transferId: lost.transfer.id, kind: 'pending', atMs: 0 }),
  },
  'a payment after a refund is booked as a loss, and has a case': {
    'no loss': ({ shown, lost }) => remove(shown.journals, find(lost.journals, { kind: 'payout_loss' })),
    'no case': ({ shown, lost }) => remove(shown.cases, find(lost.cases, { kind: 'paid_after_refund' })),
    'a loss for nothing': ({ lost }) => (lost.payout.status = 'rejected'),
  },
  'each sender is out of pocket by exactly what the rails paid': {
    'a charge for nothing': ({ paid }) => (paid.payout.status = 'rejected'),
  },
  'nothing is settled or paid out for an unknown transfer': {
    'a stray payout': ({ rails, paid }) => rails.push({ ...paid.payout, transferId: 'tr_stray' }),
  },
  'no transfer is settled twice': { 'a second event': ({ chain, paid }) => repeat(chain.settled, paid.settled) },
  'each Settled event fits its transfer': {
    'another amount': ({ paid }) => paid.settled.amount++,
    'another partner': ({ paid, partnerByProvider }) => (paid.settled.partner = partnerByProvider.nip.address),
    'a block that was replaced': ({ paid }) => paid.settled.blockNumber++,
  },
  'no payout comes before its settlement is confirmed': {
    'a payout one block early': ({ paid }) => (paid.payout.confirmedAtSubmit = paid.settled.blockNumber - 1),
    'a payout with no settlement': ({ chain, paid }) => remove(chain.settled, paid.settled),
  },
  'vault and gas equal the chain': {
    'a millionth of a USDC': ({ chain }) => chain.vaultUsdc--,
    'one wei': ({ chain }) => chain.gasWei--,
    'a transaction with no journal': ({ chain }) => chain.transactionCount++,
  },
  'each partner owes what the witnesses say': {
    'a repayment that never came': ({ chain }) => chain.inflows.pop(),
    'a write-off that was repaid': ({ shown }) => restate(shown.balances, 'expenses:write-off', 'USDC'),
  },
  'every currency balances': {
    'a lopsided journal': ({ paid }) => paid.journals[0].entries[0].amount++,
    'a lopsided trial balance': ({ shown }) => restate(shown.balances, 'assets:bank', 'EUR'),
  },
  'every balance is the sum of its entries': {
    'a lost journal': ({ shown, paid }) => remove(shown.journals, paid.journals[0]),
  },
  'no hold or transit balance is left': {
    'a hold': ({ shown }) => shown.holds.push({ account: 'assets:vault', amount: '1' }),
    'a cent in transit': ({ shown }) => restate(shown.balances, 'liabilities:in-transit', 'EUR'),
  },
  'each transfer has the journals of its outcome': {
    'no recovery_due': ({ shown, refunded }) =>
      remove(shown.journals, find(refunded.journals, { kind: 'recovery_due' })),
    'a settlement taken over, though no backup lacked it': takeOverSettlement,
  },
  'nothing is posted or paid without a recorded clear': {
    'no clear': ({ shown, paid }) => remove(shown.clears, paid.clear),
    'a late clear': ({ paid }) => (paid.clear.at = new Date(paid.journals[0].postedAt.getTime() + 1)),
  },
  'a refund reverses every step, last first': {
    'forward order': ({ shown, refunded: { reversals } }) =>
      shown.journals.push(...remove(shown.journals, reversals[0])),
    'a step left out': ({ shown, refunded }) => remove(shown.journals, refunded.reversals[1]),
  },
  'a reversal flips exactly its own journal': {
    'another amount': ({ refunded }) => refunded.reversals[0].entries[0].amount++,
    'another transfer’s journal': ({ refunded, recalled }) =>
      (refunded.reversals[0].reverses = recalled.reversals[0].reverses),
  },
  'gas is never reversed': {
    'a reversed fee'({ shown }) {
      const { id, entries } = find(shown.journals, { kind: 'network_fee' })
      const flipped = entries.map((entry) => ({ ...entry, amount: -entry.amount }))
      shown.journals.push({ id: 'new', kind: 'reversal', reverses: id, transferId: null, entries: flipped })
    },
  },
  'each booking is posted once, as asked, and none unasked': {
    'a second deposit': ({ shown }) => repeat(shown.journals, find(shown.journals, { kind: 'deposit' })),
    'a lost adjustment': ({ shown }) => remove(shown.journals, find(shown.journals, { kind: 'adjustment' })),
    'another account': ({ shown }) => (find(shown.journals, { kind: 'adjustment' }).entries[0].account = 'assets:bank'),
  },
  'what is settled after a freeze reaches no provider until it ends': {
    'a payout during the freeze': ({ told, frozen }) => told.freezes[0].atRails.push(frozen.transfer.id),
  },
  'nothing stopped is submitted': {
    'an intent after a new list'({ told, submissions, paid: { transfer } }) {
      told.stops.push({ by: 'a list', transferIds: [transfer.id], fromMs: 0 })
      submissions.push({ transferId: transfer.id, atMs: 1 })
    },
    'a second call after a cancel'({ told, submissions, paid: { transfer } }) {
      told.stops.push({ by: 'a cancel', transferIds: [transfer.id], fromMs: 0, untilMs: 3 })
      submissions.push(...[1, 2].map((atMs) => ({ transferId: transfer.id, atMs })))
    },
  },
  'nothing is unwound past the pivot': {
    'a refund while the rail may still pay': ({ refunded }) => (refunded.payout.status = 'pending'),
    'a refund on "not found"'({ rails, submissions, refunded }) {
      remove(rails, refunded.payout)
      submissions.push({ transferId: refunded.transfer.id, atMs: 0 })
    },
    'a refund with a later attempt open': ({ rails, refunded }) =>
      rails.push({ ...refunded.payout, attempt: 2, status: 'pending' }),
  },
}
