import { Decimal } from 'decimal.js'
import { type Currency, decimalsOf, type Money, parseMoney } from '../../ledger/money.ts'
import { digitsOf, type Fault, readAmount } from './amounts.ts'
import { type Reader, type RowContext, type RowDefaults, readerOf } from './cells.ts'
import { currenciesInHeading, type Field, type Header } from './columns.ts'
import type { Glossary, PayrollRail } from './glossary.ts'
import { amountCellOf, amountFieldOf, cellOf, savedOn } from './lines.ts'
import { readRail } from './rail.ts'
import type { Line } from './table.ts'

/** Which amount is fixed: what the account pays, or what the recipient gets. */
export type Side = 'send' | 'receive'

type Ends = Record<Side, Currency>
type Headed = RowDefaults & { header: Header }

const sidesByName = new Map<string, Side>([
  ['SEND', 'send'],
  ['SOURCE', 'send'],
  ['RECEIVE', 'receive'],
  ['TARGET', 'receive'],
])

export function readMoney(
  reader: Reader,
  line: Line,
  rail: PayrollRail | undefined,
  context: RowContext,
): { side: Side; money: Money } | undefined {
  const { header, convention, baseAmount } = context
  const isMultiple = !!baseAmount && cellOf(header, line, amountFieldOf(header, line)) === ''
  const field = isMultiple ? 'multiplier' : amountFieldOf(header, line)
  if (reader.text(field) === undefined) return undefined
  const written = readAmount(isMultiple ? cellOf(header, line, field) || '1' : cellOf(header, line, field))
  const read = digitsOf(written, convention)
  if (typeof read !== 'string') reader.fail(field, read)
  if (!rail) return undefined

  const side = readSide(reader, { field, sign: written.sign }, rail, context)
  if (typeof side !== 'string') return reader.fail('currency', side)
  if (typeof read !== 'string') return undefined

  const digits = isMultiple ? new Decimal(read).times(baseAmount).toFixed() : read
  const currency = endsOf(rail, context)[side]
  const money = parseMoney(digits, currency)
  if (money) return { side, money }
  const detail = `${digits} has too many decimals: ${currency} has ${decimalsOf(currency) || 'none'}. Round it.`
  return reader.fail(field, { code: 'invalid_amount', detail })
}

/** Whether the line's amount is what the recipient gets, on a rail that pays no cents. */
export function paysWholeUnits(line: Line, context: Headed): boolean {
  const { header } = context
  const reader = readerOf(line, header)
  const saved = savedOn(header, line, context.saved)
  const rail = saved ? header.glossary.railNamed(saved) : readRail(reader, context)
  if (!rail) return false
  const field = amountFieldOf(header, line)
  const { sign } = readAmount(cellOf(header, line, field))
  const { currency, payableUnit } = rail
  return readSide(reader, { field, sign }, rail, context) === 'receive' && payableUnit >= 10 ** decimalsOf(currency)
}

/** Whether the line's own cells say what its amount is in. */
export const namesCurrency = (header: Header, line: Line): boolean =>
  Boolean(readAmount(amountCellOf(header, line)).sign) || cellOf(header, line, 'currency') !== ''

const endsOf = (rail: PayrollRail, { accountCurrency }: RowDefaults): Ends => ({
  send: accountCurrency,
  receive: rail.currency,
})

function readSide(
  reader: Reader,
  { field, sign }: { field: Field; sign: string | undefined },
  rail: PayrollRail,
  context: Headed,
): Side | Fault {
  const { header, amountCurrency, usualCurrency } = context
  const ends = endsOf(rail, context)
  const columnSide = { send_amount: 'send', receive_amount: 'receive' }[field as string]
  const inHeading = currenciesInHeading(header.line.cells[header.columns[field] ?? -1], header.glossary)
  const stated = [sign, reader.text('currency'), ...inHeading, columnSide, header.currency, amountCurrency]
  return (
    misfit(reader, rail, ends, header.glossary) ??
    sideOf(stated.some(Boolean) ? stated : [usualCurrency], rail, ends, header.glossary)
  )
}

const describe = (rail: PayrollRail, { send, receive }: Ends): string =>
  `The account holds ${send}, and ${rail.title} pays ${receive}.`

/** Finds a currency on the line that is not the account's or the rail's. */
function misfit({ text }: Reader, rail: PayrollRail, ends: Ends, glossary: Glossary): Fault | undefined {
  for (const side of ['send', 'receive'] as const) {
    const named = text(`${side}_currency`)
    if (named && !glossary.currenciesMeantBy(named, rail).includes(ends[side])) {
      const detail = `${describe(rail, ends)} This line would ${side} another currency. Change the account or the rail.`
      return { code: 'currency_unsupported', detail }
    }
  }
  return undefined
}

/** The side that fits all that is said of the amount. Where one currency is on both, the recipient gets the amount. */
function sideOf(stated: (string | undefined)[], rail: PayrollRail, ends: Ends, glossary: Glossary): Side | Fault {
  const said = stated.flatMap((each) => (each ? [glossary.currenciesMeantBy(each, rail)] : []))
  const fits = (meanings: string[], side: Side): boolean =>
    meanings.some((word) => word === ends[side] || sidesByName.get(word) === side)
  const [side, other] = (['receive', 'send'] as const).filter((each) => said.every((word) => fits(word, each)))
  const { send, receive } = ends
  if (side && (!other || send === receive)) return side
  if (side) {
    const cause = `Nothing says whether the amount is ${receive} to receive or ${send} to send.`
    return {
      code: 'currency_missing',
      detail: `${cause} Give amount_currency, or add a currency column.`,
      plain: `${cause} Choose which under Amounts, or add a currency column.`,
    }
  }
  const foreign = said.find((word) => !fits(word, 'send') && !fits(word, 'receive'))?.[0]
  if (foreign) {
    const cause = /^[A-Z]{3}$/.test(foreign)
      ? `is in ${foreign}`
      : 'or its heading has a sign, a word or a currency that means neither'
    return { code: 'currency_unsupported', detail: `${describe(rail, ends)} The amount ${cause}.` }
  }
  const cause = `The amount is said to be in both ${receive} and ${send}.`
  return {
    code: 'currency_conflict',
    detail: `${cause} Make the file and amount_currency agree.`,
    plain: `${cause} Make the file and the choice under Amounts agree.`,
  }
}
