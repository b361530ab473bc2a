import { blockedOf, forEachTransfer, sum, units } from './dossier.ts'

const balanceOf = ({ balances }, name) =>
  sum(balances.filter(({ account }) => account === name).map(({ balance }) => units(balance)))

/** The USDC that a partner was settled for payouts that failed or came back, less what it has sent to the vault. */
export function debtOf(address, { chain, rails }) {
  const paid = new Set(rails.filter(({ status }) => status === 'paid').map((record) => record.transferId))
  const unearned = chain.settled.filter(({ partner, transferId }) => partner === address && !paid.has(transferId))
  const repaid = chain.inflows.filter(({ from }) => from === address)
  return sum(unearned.map(({ amount }) => amount)) - sum(repaid.map(({ amount }) => amount))
}

/** The gateway against the chain and the rails' own records. */
export const witnessRules = {
  *'each sender is out of pocket by exactly what the rails paid'({ told, shown }, dossiers) {
    const paid = dossiers.filter(
      ({ payouts, isOnOperatorsWord }) => !isOnOperatorsWord && payouts.some(({ status }) => status === 'paid'),
    )
    for (const { id, deposited } of told.accounts) {
      const spent = paid.filter(({ order }) => order?.accountId === id).map(({ order }) => units(order.send.amount))
      const blocked = dossiers.filter(({ transfer }) => transfer.account_id === id).map(blockedOf)
      const due = units(deposited) - sum(spent) - sum(blocked)
      const { available, posted } = shown.accounts.find((account) => account.id === id).balance
      if (units(available.amount) !== due || units(posted.amount) !== due) {
        yield `${id} should have ${due} minor units, and has ${available.amount} available of ${posted.amount}`
      }
    }
  },

  *'nothing is settled or paid out for an unknown transfer'({ shown, chain, rails }) {
    const known = new Set(shown.transfers.map((transfer) => transfer.id))
    for (const { transferId } of [...chain.settled, ...rails]) if (!known.has(transferId)) yield transferId
  },

  'no transfer is settled twice': forEachTransfer(function* ({ settled }) {
    if (settled.length > 1) yield `it has ${settled.length} Settled events`
  }),

  'each Settled event fits its transfer': forEachTransfer(function* (
    { transfer, settled, payouts },
    { partnerByProvider },
  ) {
    const { settlement, rail } = transfer
    const [event] = settled
    // Until a provider has heard of it, it may belong to any of its rail's.
    const providers = payouts[0]
      ? [payouts[0].provider]
      : Object.keys(partnerByProvider).filter((id) => id.split('-')[0] === rail)
    const partners = providers.map((id) => partnerByProvider[id].address)
    const claimed = settlement && [
      units(settlement.amount.amount),
      partners.includes(event?.partner) ? event.partner : partners[0],
      settlement.tx_hash,
      settlement.block_number,
      settlement.log_index,
    ]
    const found = event && [event.amount, event.partner, event.txHash, event.blockNumber, event.logIndex]
    if (`${claimed ?? ''}` !== `${found ?? ''}`)
      yield `it claims [${claimed ?? ''}], and the chain has [${found ?? ''}]`
  }),

  'no payout comes before its settlement is confirmed': forEachTransfer(function* ({ payouts, settled: [event] }) {
    for (const { confirmedAtSubmit } of payouts) {
      if (!(event?.blockNumber <= confirmedAtSubmit)) {
        yield `the rail had it by confirmed block ${confirmedAtSubmit}, and it was settled in ${event?.blockNumber}`
      }
    }
  }),

  *'vault and gas equal the chain'({ shown, chain }) {
    for (const [account, held] of Object.entries({ 'assets:vault': chain.vaultUsdc, 'assets:gas': chain.gasWei })) {
      const booked = balanceOf(shown, account)
      if (booked !== held) yield `${account} is ${booked}, and the chain has ${held}`
    }
    const fees = shown.journals.filter(({ kind }) => kind === 'network_fee').length
    if (fees !== chain.transactionCount) yield `${chain.transactionCount} transactions have ${fees} fee journals`
  },

  *'each partner owes what the witnesses say'(evidence) {
    const { told, shown, partnerByProvider } = evidence
    const partners = new Map(Object.values(partnerByProvider).map(({ name, address }) => [name, address]))
    const asked = told.bookings.flatMap(({ entries }) => entries)
    let lost = 0n
    for (const [name, address] of partners) {
      const receivable = `assets:receivable:${name}`
      const paidAhead = -balanceOf(shown, `liabilities:overpayment:${name}`)
      const booked = balanceOf(shown, receivable) - paidAhead
      const owed = debtOf(address, evidence)
      const writtenOff = -sum(asked.filter(({ account }) => account === receivable).map(({ amount }) => amount))
      const lostMax = paidAhead > 0n ? 0n : writtenOff
      if (booked > owed || owed - booked > lostMax) yield `${name} owes ${owed}, and the books say ${booked}`
      lost += owed - booked
    }
    const expensed = balanceOf(shown, 'expenses:write-off')
    if (expensed !== lost) yield `${expensed} stands as written off, and partners owe ${lost} more than the books say`
  },
}
