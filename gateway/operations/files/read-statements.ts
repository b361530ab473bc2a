import { formatMoney, money } from '../../../ledger/index.ts'
import type { BankAmount, BankStatement, BankTransaction, CamtEntry } from '../../../rails/index.ts'
import { bankAmountAsMoney, readStatementFile, UnreadableFile } from '../../../rails/index.ts'
import { derivedId } from '../../platform/ids.ts'
import { Problem } from '../../platform/problem.ts'
import { type SendCurrency, sendCurrencies } from '../../pricing/price.ts'
import type { NewBankEntry } from '../../records/bank/entries.ts'
import type { Statement } from '../../records/bank/statements.ts'
import { type Joined, joinPages } from './statement-pages.ts'

export type StatementLine = Pick<
  NewBankEntry,
  'id' | 'amount' | 'bookedOn' | 'bankReference' | 'endToEndId' | 'counterparty' | 'remittance'
> & { isReturn: boolean }

/** A statement that adds up, in a currency of the books. */
export interface CheckedStatement {
  summary: Omit<Statement, 'importedAt'> & { opening: bigint | null }
  sequenceNumber: string | null
  firstPage: number
  lines: StatementLine[]
}

const statementsMax = 2_000
const amountMax = 10n ** 15n

export const refused = ({ id, account }: Pick<BankStatement, 'id' | 'account'>, cause: string): Problem =>
  new Problem('statement_rejected', `Nothing was imported. Statement ${id} of ${account} ${cause}`)

export async function readStatements(file: Uint8Array): Promise<CheckedStatement[]> {
  const statements = await readStatementFile(file).catch((error) => {
    throw error instanceof UnreadableFile ? new Problem('file_unreadable', error.message) : error
  })
  if (statements.length > statementsMax)
    throw new Problem('file_unreadable', `The file has more than ${statementsMax} statements. Split it.`)
  const named = statements.map((statement) => ({
    ...statement,
    id: shortened(statement.id, 70),
    account: shortened(statement.account.replace(/\s/g, '').toUpperCase(), 70),
    currency: statement.currency?.slice(0, 70) ?? null,
  }))
  return joinPages(named).map(check)
}

const signed = (direction: CamtEntry['direction'], size: bigint): bigint => (direction === 'credit' ? size : -size)

function unitsOf(amount: BankAmount | null, currency: SendCurrency): bigint | undefined {
  const units = amount?.currency === currency ? bankAmountAsMoney(amount)?.amount : undefined
  return units !== undefined && -amountMax < units && units < amountMax ? units : undefined
}

/** Why a statement's balances are missing or do not add up, where its kind says why. */
function adviceOn({ kind, page, firstPage, nextPage }: Joined, otherwise: string): string {
  if (page && (firstPage > 1 || nextPage)) {
    return `Its page ${firstPage > 1 ? firstPage - 1 : nextPage} is missing. Import all its pages together, such as in one zip.`
  }
  return kind === 'report' ? 'It is a camt.052 report on part of a day. Give that day’s camt.053.' : otherwise
}

function check(statement: Joined): CheckedStatement {
  if (statement.kind === 'notification')
    throw refused(statement, 'is a camt.054 notification, which has no balances. Give the camt.053.')
  const currency = sendCurrencies.find((each) => each === statement.currency)
  if (!currency)
    throw refused(statement, `is in ${statement.currency}, and the books keep a bank in ${sendCurrencies.join(', ')}.`)
  const lastDay = statement.closing?.date
  if (!statement.closing || !lastDay)
    throw refused(statement, `has no closing booked balance (CLBD) with a date. ${adviceOn(statement, '')}`.trim())
  const units = (amount: BankAmount): bigint => {
    const read = unitsOf(amount, currency)
    if (read !== undefined) return read
    const cause = amount.currency === currency ? 'is too large, or has a fraction of a cent' : `is not in ${currency}`
    throw refused(statement, `has an amount of ${amount.value} ${amount.currency}, which ${cause}.`)
  }

  const booked = statement.entries.filter((entry) => entry.isBooked)
  const totals = { credit: 0n, debit: 0n }
  const seen = new Map<string, number>()
  const lines: StatementLine[] = []
  let firstDay = statement.opening?.date ?? lastDay
  for (const entry of booked) {
    const size = units(entry.amount)
    const bookedOn = entry.bookedOn ?? lastDay
    totals[entry.direction] += size
    if (bookedOn < firstDay) firstDay = bookedOn
    for (const line of linesOf(entry, signed(entry.direction, size), currency)) {
      // Where the bank gives no reference, only the text tells payments apart, and equal ones are counted.
      const { amount, bankReference, endToEndId, remittance } = line
      const identity = bankReference ?? JSON.stringify([endToEndId, remittance])
      const likeness = derivedId('entry', statement.account, currency, bookedOn, String(amount), identity)
      const place = (seen.get(likeness) ?? 0) + 1
      seen.set(likeness, place)
      if (amount !== 0n) lines.push({ ...line, bookedOn, id: derivedId('entry', likeness, place) })
    }
  }

  const opening = statement.opening && units(statement.opening.amount)
  const closing = units(statement.closing.amount)
  const { credit: credits, debit: debits } = totals
  if (opening !== null && opening + credits - debits !== closing) {
    const shown = [opening, credits, debits, opening + credits - debits, closing].map((amount) =>
      formatMoney(money(amount, currency)),
    )
    throw refused(
      statement,
      `does not add up: ${shown[0]} with credits of ${shown[1]} and debits of ${shown[2]} is ${shown[3]}, but it closes at ${shown[4]}. ${adviceOn(statement, 'Ask the bank for the whole statement.')}`,
    )
  }
  const unbooked = statement.entries.length - booked.length
  const warnings = [
    ...(opening === null ? ['It has no opening balance, so its own sum could not be checked.'] : []),
    ...(unbooked > 0 ? [`Entries that the bank has not booked yet were left out: ${unbooked}.`] : []),
  ]
  const { id: reference, account: bankAccount, sequenceNumber, firstPage, nextPage } = statement
  // Two pages may have the same totals.
  const pages = firstPage > 1 || nextPage ? ` ${firstPage} ${nextPage}` : ''
  const id = derivedId('stmt', bankAccount, currency, reference, lastDay, `${closing} ${credits} ${debits}${pages}`)
  const isReport = statement.kind === 'report'
  const figures = { opening, closing, credits, debits, entryCount: booked.length }
  const summary = { id, reference, bankAccount, currency, firstDay, lastDay, ...figures, isReport, nextPage, warnings }
  return { summary, sequenceNumber, firstPage, lines }
}

/** A collective entry is taken apart, if its parts add up to it. */
function* linesOf(
  entry: CamtEntry,
  amount: bigint,
  currency: SendCurrency,
): Generator<Omit<StatementLine, 'id' | 'bookedOn'>> {
  const { transactions, bankReference, information } = entry
  const lineOf = (amount: bigint, part?: BankTransaction): Omit<StatementLine, 'id' | 'bookedOn'> => ({
    amount,
    bankReference:
      (transactions.length > 1
        ? (part?.bankReference ?? bankReference)
        : (bankReference ?? part?.bankReference)
      )?.slice(0, 70) ?? null,
    endToEndId: part?.endToEndId?.slice(0, 70) ?? null,
    counterparty: shortened((amount > 0n ? part?.debtor : part?.creditor)?.name ?? '', 140) || null,
    remittance: shortened(part?.remittance.join(' ') || (information ?? ''), 1_000),
    isReturn: Boolean(part?.returned),
  })
  if (transactions.length === 1) return yield lineOf(amount, transactions[0])
  const parts = transactions.map((part) => signed(part.direction, unitsOf(part.amount, currency) ?? 0n))
  if (parts.includes(0n) || parts.reduce((sum, part) => sum + part) !== amount) return yield lineOf(amount)
  for (const [at, part] of parts.entries()) yield lineOf(part, transactions[at])
}

const shortened = (text: string, lengthMax: number): string => text.slice(0, lengthMax).replace(/\p{Surrogate}$/u, '')
