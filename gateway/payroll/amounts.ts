import { Decimal } from 'decimal.js'
import { type Cell, type Finding, isNumber, numberText, textOf } from './table.ts'

export const decimalMarks = ['point', 'comma'] as const
export type DecimalMark = (typeof decimalMarks)[number]

/** An amount as it was written: its currency sign, and its plain digits under each convention that it fits. */
interface WrittenAmount extends Partial<Record<DecimalMark, string>> {
  text: string
  sign?: string
  isNegative?: boolean
}

export type Fault = Pick<Finding, 'code' | 'detail' | 'plain'>

/** The signs of the currencies that senders hold. A rail's own are in the glossary. */
const currencyBySign: Record<string, string> = {
  '€': 'EUR',
  EURO: 'EUR',
  EUROS: 'EUR',
  '£': 'GBP',
  POUND: 'GBP',
  POUNDS: 'GBP',
  STERLING: 'GBP',
  $: 'USD',
  DOLLAR: 'USD',
  DOLLARS: 'USD',
  US$: 'USD',
}

export const usualCurrencies = [...new Set(Object.values(currencyBySign))]

/** The code that a sign stands for. Anything else comes back in upper case, to be refused by name. */
export function currencyOfSign(sign: string): string {
  const word = sign.normalize('NFKC').toUpperCase().replace(/\.$/, '')
  return currencyBySign[word] ?? word
}

const amountLengthMax = 40
/** The letters I, L and O alone are mistyped digits. */
const sign = String.raw`[a-z]{0,3}\p{Sc}|F ?CFA|(?![ilo]+\b)[a-z]{2,6}`
/** East Africa writes `500/=` for a round sum. After the digits, K, M and B are no currency's signs, but multiply. */
const written = new RegExp(
  String.raw`^(?:(${sign}|[a-z])(?:(?<=[a-z])\.)? ?)?([\d.,][\d.,'’ ]*?)(?:/[=-])? ?(${sign}|[FNR])?$`,
  'iu',
)

const digitsWith = (mark: string, group: string): RegExp =>
  new RegExp(String.raw`^(\d*|[1-9]\d{0,2}([${group}'’ ])\d{3}(?:\2\d{3})*)(?:[${mark}](\d+))?$`)
const conventions = { point: digitsWith('.', ','), comma: digitsWith(',', '.') }

/** A computer makes 1450.35 − 1386.15 into 64.19999999999982. No sum that anyone means has so many decimals. */
const withoutNoise = (digits: string): string => new Decimal(digits).toDecimalPlaces(6).toFixed()

/**
 * Reads an exponent only if it keeps every cent, as 1.25050E+03 does. 1.25E+03 may be what a narrow column made of
 * 1,254.
 */
function fromExponent(text: string): string | undefined {
  const [, decimals = '', exponent] = /^\d[.,](\d+)E\+?(\d\d?)$/i.exec(text) ?? []
  return decimals.length >= Number(exponent) + 2 ? new Decimal(text.replace(',', '.')).toFixed() : undefined
}

export function readAmount(cell: Cell): WrittenAmount {
  const text = (isNumber(cell) ? numberText(cell.value) : textOf(cell)).slice(0, amountLengthMax + 1)
  const inFull = fromExponent(text)
  if (inFull) return { text, point: inFull, comma: inFull }
  if (/^[^\d]*[-−–(].*\d|\d ?[-−]$/.test(text)) return { text, isNegative: true }
  if (isNumber(cell)) {
    const digits = /^[\d.]+$/.test(text) ? text : undefined
    return { text, sign: cell.sign, point: digits, comma: digits }
  }

  const tidy = text.normalize('NFKC').replace(/^'/, '').replace(/\s+/g, ' ')
  const [, before, digits, after] = written.exec(tidy) ?? []
  if (!digits || (before && after) || text.length > amountLengthMax) return { text }
  const under = (mark: DecimalMark): string | undefined => {
    const [, whole, , fraction = ''] = conventions[mark].exec(digits) ?? []
    return whole === undefined ? undefined : new Decimal(`0${whole.replace(/\D/g, '')}.${fraction}0`).toFixed()
  }
  return { text, sign: before ?? after, point: under('point'), comma: under('comma') }
}

export interface Convention {
  mark?: DecimalMark
  /** The line whose amount showed the convention. Absent if the request or the layout gave it. */
  line?: number
}

interface LineAmount {
  line: number
  amount: WrittenAmount
  /** Whether it is in a currency that its rail pays only whole units of. */
  mustBeWhole(): boolean
}

/** A file has one convention: that of most of the amounts which fit only one. */
export function conventionOf(amounts: LineAmount[], groupsByComma = false): Convention {
  const byForm = majorityOf(amounts, ({ amount }, mark, other) => !!amount[mark] && !amount[other])
  if (byForm) return byForm
  const unclear = amounts.filter(({ amount }) => amount.point !== amount.comma)
  const byUnit = majorityOf(
    unclear,
    ({ amount, mustBeWhole }, _, other) => isNoFraction(amount, other) && mustBeWhole(),
  )
  if (byUnit) return byUnit
  return groupsByComma && !unclear.some(({ amount }) => /\d\.\d/.test(amount.text)) ? { mark: 'point' } : {}
}

/** 12,500 whole shillings cannot mean 12.5. But 833.333 may well be a third of 2,500 that nobody has rounded. */
const isNoFraction = (amount: WrittenAmount, mark: DecimalMark): boolean =>
  (mark === 'comma' ? /\.\d+$/ : /\.\d\d?$/).test(amount[mark] ?? '')

function majorityOf(
  amounts: LineAmount[],
  shows: (amount: LineAmount, mark: DecimalMark, other: DecimalMark) => boolean,
): Convention | undefined {
  const point = amounts.filter((amount) => shows(amount, 'point', 'comma'))
  const comma = amounts.filter((amount) => shows(amount, 'comma', 'point'))
  if (comma.length > point.length) return { mark: 'comma', line: comma[0]?.line }
  return point[0] && { mark: 'point', line: point[0].line }
}

/** Plain digits with a decimal point, or why there are none that we can be sure of. */
export function digitsOf(amount: WrittenAmount, { mark, line }: Convention): string | Fault {
  const { text, point, comma } = amount
  if (text === '') return { code: 'amount_missing', detail: 'There is no amount. Give one, or delete the line.' }
  if (amount.isNegative) return { code: 'invalid_amount', detail: `${text} is negative. Only payments can be sent.` }
  if (!point && /^[\d.,]+E[+-]?\d+$/i.test(text)) {
    return {
      code: 'invalid_amount',
      detail: `${text} is in scientific notation, and may be rounded. Write it in full.`,
    }
  }
  if (!point && !comma) {
    return { code: 'invalid_amount', detail: 'This is not an amount. Write it in digits, like 1250.00.' }
  }
  if (point === comma) return withoutNoise(point as string)
  if (!mark) {
    const cause = `${text} may be ${point} or ${comma}, and no other amount shows which. Write it without a thousands separator, or`
    return {
      code: 'amount_ambiguous',
      detail: `${cause} say which mark is the decimal: decimal=point makes it ${point}, and decimal=comma ${comma}.`,
      plain: `${cause} choose the decimal mark below.`,
    }
  }
  const source = line ? `line ${line} has` : 'the file is read with'
  const detail = `${text} does not fit the decimal ${mark} that ${source}. Write every amount in one way.`
  return amount[mark] ? withoutNoise(amount[mark]) : { code: 'decimal_mixed', detail }
}
