import { type Cell, textOf } from './table.ts'

export const decimalMarks = ['point', 'comma'] as const
export type DecimalMark = (typeof decimalMarks)[number]

/** An amount as it was written: its currency sign, and its plain digits under each convention that it fits. */
export interface WrittenAmount extends Partial<Record<DecimalMark, string>> {
  text: string
  sign?: string
  isNegative?: boolean
}

export interface Fault {
  code: string
  detail: string
}

const currencyBySign: Record<string, string> = {
  '€': 'EUR',
  EURO: 'EUR',
  EUROS: 'EUR',
  '£': 'GBP',
  $: 'USD',
  US$: 'USD',
  KSH: 'KES',
  KSHS: 'KES',
  USH: 'UGX',
  USHS: 'UGX',
  '₦': 'NGN',
  N: 'NGN',
  NAIRA: 'NGN',
  R: 'ZAR',
}

/** The code that a sign stands for. Anything else comes back in upper case, to be refused by name. */
export const currencyOfSign = (sign: string): string => currencyBySign[sign.toUpperCase()] ?? sign.toUpperCase()

const amountLengthMax = 40
const sign = String.raw`(US\$|[€£$₦]|[a-z]{3,5}|[NR])`
/** East Africa writes `500/=` for a round sum. */
const written = new RegExp(String.raw`^(?:${sign}(?:(?<=[a-z])\.)? ?)?([\d.,][\d.,'’ ]*?)(?:/[=-])? ?${sign}?$`, 'i')

const digitsWith = (mark: string, group: string): RegExp =>
  new RegExp(String.raw`^(\d*|[1-9]\d{0,2}([${group}'’ ])\d{3}(?:\2\d{3})*)(?:[${mark}](\d+))?$`)
const conventions = { point: digitsWith('.', ','), comma: digitsWith(',', '.') }

export function readAmount(cell: Cell): WrittenAmount {
  const text = textOf(cell).slice(0, amountLengthMax + 1)
  if (/^[^\d]*[-−–(].*\d|\d ?[-−]$/.test(text)) return { text, isNegative: true }
  if (typeof cell === 'number') return /^[\d.]+$/.test(text) ? { text, point: text, comma: text } : { text }

  const tidy = text.normalize('NFKC').replace(/^'/, '').replace(/\s+/g, ' ')
  const [, before, digits, after] = written.exec(tidy) ?? []
  if (!digits || (before && after) || text.length > amountLengthMax) return { text }
  const under = (mark: DecimalMark): string | undefined => {
    const [, whole, , fraction = ''] = conventions[mark].exec(digits) ?? []
    if (whole === undefined) return undefined
    const decimals = fraction.replace(/0+$/, '')
    return `${whole.replace(/\D/g, '') || '0'}${decimals && `.${decimals}`}`
  }
  return { text, sign: before ?? after, point: under('point'), comma: under('comma') }
}

export interface Convention {
  mark?: DecimalMark
  /** The line that showed it, unless the request or the layout did. */
  line?: number
}

/** A file has one convention: that of most of the amounts which fit only one. */
export function conventionOf(amounts: { line: number; amount: WrittenAmount }[], groupsByComma = false): Convention {
  const showing = (mark: DecimalMark, other: DecimalMark): number[] =>
    amounts.filter(({ amount }) => amount[mark] && !amount[other]).map(({ line }) => line)
  const [point, comma] = [showing('point', 'comma'), showing('comma', 'point')]
  if (comma.length > point.length) return { mark: 'comma', line: comma[0] }
  if (point.length > 0) return { mark: 'point', line: point[0] }
  const hasPoint = amounts.some(({ amount }) => amount.point !== amount.comma && /\d\.\d/.test(amount.text))
  return groupsByComma && !hasPoint ? { mark: 'point' } : {}
}

/** Plain digits with a decimal point, or why there are none that we can be sure of. */
export function digitsOf(amount: WrittenAmount, { mark, line }: Convention): string | Fault {
  const { text, point, comma } = amount
  if (text === '') return { code: 'amount_missing', detail: 'There is no amount. Give one, or delete the line.' }
  if (amount.isNegative) return { code: 'invalid_amount', detail: `${text} is negative. Only payments can be sent.` }
  if (/^[\d.,]+E[+-]?\d+$/i.test(text)) {
    return {
      code: 'invalid_amount',
      detail: `${text} is in scientific notation, and may be rounded. Write it in full.`,
    }
  }
  if (!point && !comma) {
    return { code: 'invalid_amount', detail: 'This is not an amount. Write it in digits, like 1250.00.' }
  }
  if (point === comma) return point as string
  if (!mark) {
    const detail = `${text} may be ${point} or ${comma}, and no other amount shows which. Write it without a thousands separator, or say which mark is the decimal: decimal=point makes it ${point}, and decimal=comma ${comma}.`
    return { code: 'amount_ambiguous', detail }
  }
  const source = line ? `line ${line} has` : 'the file is read with'
  const detail = `${text} does not fit the decimal ${mark} that ${source}. Write every amount in one way.`
  return amount[mark] ?? { code: 'decimal_mixed', detail }
}
