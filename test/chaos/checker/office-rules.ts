import { linesOf } from './book-rules.ts'
import { forEachTransfer, groupBy } from './dossier.ts'

/** The journals that only a person's request makes. */
const bookedKinds = [
  ...['deposit', 'deposit_reversal', 'withdrawal', 'withdrawal_reversal'],
  ...['bank_charge', 'unidentified', 'identified', 'purchase', 'sale', 'sweep', 'adjustment'],
  ...['bank_charge_reversal', 'purchase_reversal', 'sale_reversal', 'sweep_reversal', 'part_return'],
]

const described = (journal) => `${journal.kind} [${linesOf(journal)}]`

/** The gateway against what its back office asked of it. */
export const officeRules = {
  *'each booking is posted once, as asked, and none unasked'({ told, shown }) {
    const posted = shown.journals.filter(({ kind }) => bookedKinds.includes(kind))
    const [askedAs, postedAs] = [told.bookings, posted].map((journals) => groupBy(journals, described))
    for (const name of new Set([...told.bookings, ...posted].map(described))) {
      const [asked, made] = [askedAs(name).length, postedAs(name).length]
      if (asked !== made) yield `${name} was asked for ${asked} times, and posted ${made} times`
    }
  },

  // One that was settled before the freeze may have been on its way to the provider already.
  'what is settled after a freeze reaches no provider until it ends': forEachTransfer(function* (
    { transfer, settled: [event] },
    { told },
  ) {
    for (const { accountId, fromBlock, atRails } of told.freezes) {
      if (accountId === transfer.account_id && event?.blockNumber > fromBlock && atRails.includes(transfer.id))
        yield `it was frozen by block ${fromBlock}, settled in ${event.blockNumber}, and submitted`
    }
  }),
}
