// How each kind of break ends. The case shows this, and takes the decisions that it offers.
import type { MoneyJson } from '../../../ledger/index.ts'
import type { Case } from '../../records/cases.ts'
import { chargesOwed, funding, gasSpent, otherExpenses, writtenOff } from '../../records/chart.ts'
import type { Break, Particulars } from '../../records/reconciliation/break.ts'

export type BreakEvidence = Break & Particulars

export interface Remedy {
  advice: string
  /** What the decision `mend` does, if the gateway can put it right by itself. */
  mend?: string
  /** The chain or the provider may never correct its record, so an explanation or an adjustment ends the break. */
  mayExplain?: true
  /** The journal that most often books it. */
  adjustment?: { debit: string; credit: string; amount: MoneyJson }
}

/** Debits one account and credits the other with an amount, or the other way round if that is below zero. */
function moving(debit: string | undefined, credit: string | undefined, signed: MoneyJson | null): Remedy['adjustment'] {
  if (!debit || !credit || !signed) return undefined
  const amount = { ...signed, amount: signed.amount.replace('-', '') }
  return signed.amount.startsWith('-') ? { debit: credit, credit: debit, amount } : { debit, credit, amount }
}

export function remedyOf(found: BreakEvidence): Remedy {
  const { kind, account, difference, transfer_id: transferId, figure } = found
  switch (kind) {
    case 'vault_balance':
      return {
        advice: 'Compare the vault with an explorer, in case your node omits logs. Then adjust the books to the chain.',
        adjustment: moving(account, funding, difference),
      }
    case 'gas_balance':
      return {
        advice: 'Compare the L1 fee of recent receipts with another node’s. Then adjust the books to the chain.',
        adjustment: moving(account, gasSpent, difference),
      }
    case 'bank_balance':
      return {
        advice:
          'If the bank held your own money when its first statement opened, book that. If a deposit that was written off has come after all, credit expenses:write-off instead. Otherwise import earlier statements, or reverse what was booked and never came.',
        adjustment: moving(account, funding, difference),
      }
    case 'bank_missing':
      return {
        advice:
          'Match it with its entry, if the bank has one. Otherwise reverse it, or write off what can no longer be taken back.',
        adjustment: moving(account, writtenOff, difference),
      }
    case 'settlement_unknown':
    case 'settlement_differs':
      return {
        advice:
          'After a restore, repeat the lost request. Otherwise find out who else has the operator’s key, and write off what was paid.',
        mayExplain: true,
        adjustment: moving(writtenOff, account, difference),
      }
    case 'settlement_missing':
      return {
        advice: 'Look the transaction up on an explorer. If your node only omits its logs, say so.',
        mayExplain: true,
      }
    case 'payout_unknown':
    case 'payout_differs':
    case 'return_unbooked':
      return providersWord(found)
    case 'return_missing':
      return {
        advice:
          'Ask the provider about the return. If its statement is at fault, quote its answer. If the return was booked by mistake, take it back on the transfer’s page.',
        mayExplain: true,
      }
    case 'payout_missing':
      return {
        advice:
          'Ask the provider about the transfer. If its statement is at fault, quote its answer. If it never paid, book a return on the transfer’s page.',
        mayExplain: true,
      }
    case 'transit_balance':
    case 'receivable':
      if (kind === 'receivable' && transferId)
        return {
          advice: 'The list of the partner’s debts has been changed. Find out by whom.',
          mend: 'The debt is set to what the transfer calls for.',
        }
      return {
        advice: 'Read the account’s journals for the one that is wrong, and post its opposite.',
        adjustment: moving(otherExpenses, account, difference),
      }
    case 'hold':
      return {
        advice: 'Find out who has written to the database. If nobody has, report a bug.',
        mend: 'The transfer gets the holds that it needs now, and no others.',
      }
    case 'stored_balance':
      return figure === 'movements'
        ? {
            advice: 'A journal or its index has been edited. Compare them with a backup, and post what is missing.',
            mayExplain: true,
          }
        : {
            advice: 'Find out who has written to the database. If nobody has, report a bug.',
            mend: 'The stored figure is set to the sum that it stands for.',
          }
    case 'chain_unreachable':
    case 'rail_unreachable':
      return {
        advice:
          'Check the node or the provider, and reconcile again. Take a provider that is gone out of the configuration.',
      }
  }
}

const bookings = {
  paid: 'The payment is booked as this transfer’s. Its sender keeps the refund, so it is a loss.',
  returned:
    'The return is booked. The sender gets back as much as came back, and the partner owes its share of the USDC.',
}

function providersWord({ unbooked, partner, difference }: BreakEvidence): Remedy {
  const advice = 'Ask the provider for its record. Book what it did, or quote its answer if its statement is at fault.'
  if (unbooked) return { advice, mend: bookings[unbooked.kind], mayExplain: true }
  return { advice, mayExplain: true, adjustment: moving(otherExpenses, partner && chargesOwed(partner), difference) }
}

export const remedyOfCase = ({ kind, evidence }: Case): Remedy | undefined =>
  kind === 'break' ? remedyOf(evidence as unknown as BreakEvidence) : undefined

/** A break that was acknowledged still stands, so its case still takes what would end it. */
export const isBreakUnresolved = ({ status, decisions }: Case): boolean =>
  status === 'open' || decisions.at(-1)?.decision === 'acknowledge'
