import { formatMoney, type Money, money } from '../../../ledger/index.ts'
import type { RailName, RailRegistry, RailRules } from '../../../rails/index.ts'
import type { Side } from '../../payroll/money.ts'
import { isSameName } from '../../payroll/payees.ts'
import { type Finding, figure, rowsMax } from '../../payroll/table.ts'
import { type FieldError, fieldProblem, Problem } from '../../platform/problem.ts'
import type { Price, QuoteRequest } from '../../pricing/price.ts'
import type { Sender } from '../../records/accounts.ts'
import type { DraftRow } from '../../records/draft-rows.ts'
import { partsMax } from '../../records/transfers/lineage.ts'
import type { Recipient } from '../../records/transfers/transfer.ts'
import { attempt, mapInSlices } from '../batch-rows.ts'
import type { Payable } from '../coverage.ts'
import type { Pricer } from '../market.ts'
import { checkRecipient, checkReference, type Directory } from '../recipients.ts'
import { isSameAccount } from '../saved-recipients.ts'
import type { FileRow } from './read-file.ts'
import { linkedTo, payeeWith } from './saved.ts'

export type PricedRow = DraftRow & { price: Price }

interface PricedRows {
  rows: PricedRow[]
  errors: Finding[]
  warnings: Finding[]
}

/** Splitting can make more transfers than there are rows. */
const transfersMax = rowsMax + 5_000

const quoteFor = (rail: RailName, side: Side, amount: Money, { currency }: Sender): QuoteRequest =>
  side === 'send' ? { rail, sendCurrency: currency, send: amount } : { rail, sendCurrency: currency, receive: amount }

/** A row at today's prices. It throws a problem that names a field if the row can no longer be paid. */
export function priceAgain(pricer: Pricer, sender: Sender, row: DraftRow): PricedRow {
  const { price } = pricer(quoteFor(row.rail, row.side, row[row.side], sender))
  pricer.checkPayable(row.rail, row.recipient, price.receive)
  return { ...row, price, send: price.send, receive: price.receive }
}

export function priceAllAgain(pricer: Pricer, sender: Sender, rows: DraftRow[]): PricedRow[] {
  const priced: PricedRow[] = []
  for (const row of rows) {
    try {
      priced.push(priceAgain(pricer, sender, row))
    } catch (error) {
      if (!(error instanceof Problem) || !error.errors[0]) throw error
      throw new Problem(error.code, `Line ${row.line} cannot be paid now. ${error.errors[0].message}`)
    }
  }
  return priced
}

/** The prices of the fewest parts, as equal as can be, that the rail will pay. */
export function priceInParts(pricer: Pricer, quote: QuoteRequest): Price[] {
  const side = 'send' in quote ? 'send' : 'receive'
  const whole = 'send' in quote ? quote.send : quote.receive
  function priceOfPart(part: number, count: number): Price {
    const unit = side === 'send' ? 1n : pricer.rulesOf(quote.rail).payableUnit
    const share = (whole.amount / unit / BigInt(count)) * unit
    // The first parts take one spare unit each. A remainder of less than a unit goes to the next, whose pricing
    // refuses it.
    const left = whole.amount - share * BigInt(count) - BigInt(part) * unit
    const amount = share + (left > unit ? unit : left > 0n ? left : 0n)
    return pricer({ ...quote, [side]: money(amount, whole.currency) }).price
  }
  /** The first part is the largest. */
  function fitsIn(count: number): boolean {
    try {
      priceOfPart(0, count)
      return true
    } catch (error) {
      return !isTooLarge(error)
    }
  }

  try {
    return [pricer(quote).price]
  } catch (error) {
    if (!isTooLarge(error) || !fitsIn(partsMax)) throw error
  }
  let count = 2
  while (!fitsIn(count)) count++
  return Array.from({ length: count }, (_, part) => priceOfPart(part, count))
}

const isTooLarge = (error: unknown): boolean => error instanceof Problem && error.code === 'amount_too_large'

export function splitOffer({ title, amountMax, currency }: RailRules, parts: Price[]): string {
  const amounts = parts.map(({ receive }) => formatMoney(receive)).join(' + ')
  return `${title} pays at most ${formatMoney(money(amountMax, currency))} at a time. It can go as ${parts.length} payments, each with its fee: ${amounts}.`
}

/** What failed its check is left out, and has an error. */
interface CheckedRow extends Payable {
  parts?: Price[]
  errors: FieldError[]
}

export function checkFileRecipient(rails: RailRegistry, rail: RailName, row: FileRow): Recipient {
  const { name = '', type, birthDate } = row.recipient
  const given = { ...row.account, name, type, birth_date: birthDate, address: row.address }
  return checkRecipient(rails, rail, given, row.isNameComparable)
}

/** A line that has an account pays that one, whichever saved recipient it names. */
function recipientOn({ rails, saved }: Directory, rail: RailName, row: FileRow): Recipient {
  const named = saved.get(row.recipientId ?? '')
  if (!named || !row.isBySavedId) {
    const own = { ...checkFileRecipient(rails, rail, row), payeeId: named?.externalId ?? row.recipientId }
    return named && isSameAccount(named.recipient, own) ? linkedTo(named, own) : own
  }
  const { name } = row.recipient
  if (name && !isSameName(name, named.recipient.name))
    throw fieldProblem(
      'invalid_recipient',
      'recipient_id',
      'The saved recipient with this id has another name. Check the id.',
    )
  const { recipient, address } = row
  return payeeWith(named, { ...recipient, address: address && { country: named.recipient.country, ...address } })
}

export const findingsOn = (line: number, errors: FieldError[]): Finding[] =>
  errors.map(({ field, code = 'invalid_request', message }) => ({
    line,
    field: field.split('.').at(-1) as string,
    code,
    detail: message,
  }))

function checkRow(given: FileRow, pricer: Pricer, directory: Directory, sender: Sender): CheckedRow {
  const { rail, amount } = given
  const errors: FieldError[] = []
  if (!rail) return { errors }
  const recipient = attempt(errors, () => recipientOn(directory, rail, given))
  const parts = amount && attempt(errors, () => priceInParts(pricer, quoteFor(rail, amount.side, amount.money, sender)))
  return { rail, recipient, receive: parts?.[0]?.receive, parts, errors }
}

/** Checks and prices whatever could be read of each row, so that one fault does not hide another. */
export async function priceRows(
  pricer: Pricer,
  directory: Directory,
  given: FileRow[],
  sender: Sender,
  unread: Finding[],
): Promise<PricedRows> {
  const priced: PricedRows = { rows: [], errors: [], warnings: [] }
  const faultyLines = new Set(unread.map(({ line }) => line))
  const said = new Set(unread.map(({ line, field, code }) => `${code.startsWith('column_') ? '' : line} ${field}`))
  let transferCount = 0
  const checked = await mapInSlices(given, (each) => {
    const row = checkRow(each, pricer, directory, sender)
    transferCount += row.parts?.length ?? 0
    if (transferCount <= transfersMax) return row
    throw new Problem('body_too_large', `Split to fit the rail, the rows make over ${figure(transfersMax)} payments.`)
  })
  await pricer.chooseOperators(checked)

  for (const [index, row] of given.entries()) {
    const { line, rail, amount, account, reference, externalId, retryOf, purpose, sourceOfFunds } = row
    if (!rail) continue
    const rules = directory.rails.get(rail)
    const { recipient, parts, receive, errors } = checked[index] as CheckedRow
    if (recipient) attempt(errors, () => pricer.checkPayable(rail, recipient, receive))
    attempt(errors, () => checkReference(rules, reference))
    priced.errors.push(
      ...findingsOn(line, errors).filter(({ field }) => !said.has(`${line} ${field}`) && !said.has(` ${field}`)),
    )
    if (!recipient || !amount || !parts || errors.length > 0 || faultyLines.has(line)) continue
    if (retryOf && parts.length > 1) {
      const detail = 'This is more than the rail pays at once. Keep the failed row’s amount, and pay the rest apart.'
      priced.errors.push({ line, field: 'amount', code: 'amount_too_large', detail })
      continue
    }

    for (const price of parts) {
      const { send, receive } = price
      priced.rows.push({
        line,
        rail,
        side: amount.side,
        send,
        receive,
        price,
        recipient,
        reference,
        externalId,
        retryOf,
        purpose,
        sourceOfFunds,
      })
    }
    if (parts.length > 1) {
      const detail = `${splitOffer(pricer.rulesOf(rail), parts)} Approving accepts this split.`
      priced.warnings.push({ line, field: 'amount', code: 'over_rail_limit', detail })
    }
    const named = directory.saved.get(row.recipientId ?? '')
    if (named && !isSameAccount(named.recipient, recipient)) {
      const detail = `The saved recipient ${named.id} has another account. This line would pay its own.`
      priced.warnings.push({ line, field: 'recipient', code: 'differs_from_saved', detail })
    }
    const [read, writtenDigits] = [recipient.account[rules.numberField], account[rules.numberField]?.replace(/\D/g, '')]
    if (writtenDigits && read !== writtenDigits && read?.replace(/^0+/, '') === writtenDigits) {
      const detail =
        'This account number is short, as if a spreadsheet had dropped its leading zeros. They will be put back. Check it.'
      priced.warnings.push({ line, field: rules.numberField, code: 'leading_zeros', detail })
    }
  }
  return priced
}
