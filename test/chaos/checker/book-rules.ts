import { blockedOf, forEachTransfer, groupBy, isRefunded, sum, units } from './dossier.ts'

const forwardKinds = ['reserve', 'swap', 'settle', 'payout']
const owedKinds = ['reserve', 'swap', 'settle', 'recovery_due']
const passingAccounts = /^(liabilities:in-transit|liabilities:suspense|assets:partner:|assets:unmatched-settlements)/

const isReversal = ({ kind }) => kind === 'reversal'
const isOfBlock = ({ kind }) => kind === 'block' || kind === 'block_release'

export const linesOf = ({ entries }, sign = 1n) =>
  entries.map(({ account, currency, amount }) => `${account} ${sign * amount} ${currency}`).sort()

function unbalancedCurrencies(entries) {
  const entriesIn = groupBy(entries, (entry) => entry.currency)
  const currencies = [...new Set(entries.map((entry) => entry.currency))]
  return currencies.filter((currency) => sum(entriesIn(currency).map((entry) => entry.amount)) !== 0n)
}

/** The ledger against the rules of bookkeeping, and of the saga. */
export const bookRules = {
  *'every currency balances'({ shown: { journals, balances } }) {
    for (const { id, entries } of journals) {
      for (const currency of unbalancedCurrencies(entries)) yield `journal ${id} does not balance in ${currency}`
    }
    const totals = balances.map(({ currency, balance }) => ({ currency, amount: units(balance) }))
    for (const currency of unbalancedCurrencies(totals)) yield `the trial balance is off in ${currency}`
  },

  *'every balance is the sum of its entries'({ shown: { journals, balances } }) {
    const nameOf = ({ account, currency }) => `${account} ${currency}`
    const entries = journals.flatMap((journal) => journal.entries)
    const entriesOf = groupBy(entries, nameOf)
    const stated = new Map(balances.map((line) => [nameOf(line), units(line.balance)]))
    for (const name of new Set([...balances, ...entries].map(nameOf))) {
      const total = sum(entriesOf(name).map((entry) => entry.amount))
      if (total !== (stated.get(name) ?? 0n)) yield `${name} is ${stated.get(name)}, and its entries make ${total}`
    }
  },

  *'no hold or transit balance is left'({ shown: { holds, balances } }) {
    for (const { account, amount } of holds) yield `${account} has a hold of ${amount}`
    for (const { account, currency, balance } of balances) {
      if (passingAccounts.test(account) && units(balance) !== 0n) yield `${account} has ${balance} ${currency}`
    }
  },

  'each transfer has the journals of its outcome': forEachTransfer(function* (
    { transfer, journals, settled, clears, payouts },
    { unsettledInBackup },
  ) {
    // A backup may be older than a settlement, which its transfers then take over.
    const isTakenOver = (kind) => kind === 'settlement_matched' && unsettledInBackup.includes(transfer.id)
    // The back office's rules judge the return of a part.
    const isAside = ({ kind }) => isTakenOver(kind) || kind === 'part_return' || isOfBlock({ kind })
    const kinds = journals.filter((journal) => !isReversal(journal) && !isAside(journal)).map((journal) => journal.kind)
    const unwound =
      settled.length > 0 ? [owedKinds, [...owedKinds, 'payout_loss']] : [[], ['reserve'], ['reserve', 'swap']]
    const allowed = {
      completed: [
        [...forwardKinds, ...(payouts.some(({ isBroken }) => isBroken) ? ['payout_loss', 'payout_loss_returned'] : [])],
      ],
      returned: [
        [...forwardKinds, 'return'],
        [...forwardKinds, 'return', 'suspense_release'],
      ],
      compensated: unwound,
      // A new list can name a transfer that was cleared.
      rejected: clears.length > 0 ? unwound : [[]],
    }[transfer.status]
    if (allowed?.every((each) => `${each}` !== `${kinds}`)) yield `its journals are [${kinds}]`
  }),

  'nothing is posted or paid without a recorded clear': forEachTransfer(function* (dossier) {
    const { clears, settled, payouts } = dossier
    const journals = dossier.journals.filter((journal) => !isOfBlock(journal))
    if (journals.length + settled.length + payouts.length === 0) return
    if (!clears.some(({ at }) => journals.every(({ postedAt }) => at <= postedAt))) yield 'money moved before a clear'
  }),

  'money is blocked only by a decision, and stays so until two people release it': forEachTransfer(function* (dossier) {
    const { transfer, journals, cases } = dossier
    const decided = (decision) =>
      cases.flatMap(({ decisions }) => decisions).filter((each) => each.decision === decision)
    const entries = journals
      .flatMap(({ entries }) => entries)
      .filter(({ account }) => account === 'liabilities:blocked')
    const held = -sum(entries.map(({ amount }) => amount))
    const isDue = decided('block').length > 0 && transfer.status !== 'completed'
    if (isDue !== entries.length > 0) yield isDue ? 'it was blocked, and no money was' : 'nobody blocked it'
    if (held !== blockedOf(dossier)) yield `${held} is blocked, and its case says ${blockedOf(dossier)}`
    const releasers = new Set(decided('release').map(({ by }) => by))
    if (isDue && held === 0n && releasers.size < 2) yield `it was released by [${[...releasers]}]`
  }),

  'a refund reverses every step, last first': forEachTransfer(function* ({ transfer, journals }) {
    if (!isRefunded(transfer)) return
    const posted = journals.filter(({ kind }) => forwardKinds.includes(kind)).map((journal) => journal.id)
    const reversed = journals.filter(isReversal).map((journal) => journal.reverses)
    if (`${reversed}` !== `${posted.toReversed()}`) yield `it posted [${posted}], and reversed [${reversed}]`
  }),

  *'a reversal flips exactly its own journal'({ shown: { journals } }) {
    const byId = new Map(journals.map((journal) => [journal.id, journal]))
    for (const reversal of journals.filter(isReversal)) {
      const original = byId.get(reversal.reverses)
      const fits =
        original?.transferId === reversal.transferId && `${linesOf(original, -1n)}` === `${linesOf(reversal)}`
      if (!fits) yield `journal ${reversal.id} is not the inverse of ${reversal.reverses}`
    }
  },

  *'gas is never reversed'({ shown: { journals } }) {
    const givesGasBack = ({ account, amount }) => account === 'expenses:network-fee' && amount < 0n
    for (const { id, entries } of journals) if (entries.some(givesGasBack)) yield `journal ${id} gives gas back`
  },
}
