/** Which of its first two numbers is the day, in a date such as 03/04/1971. */
export type DateOrder = 'day_first' | 'month_first'

const months = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']

/** From 1 for `Jan` or `January`, and 0 for what is no month. */
export const monthNumber = (name: string): number => months.indexOf(name.slice(0, 3).toLowerCase()) + 1

function realDay(year = '', month = '', day = ''): string | undefined {
  const iso = [year, month, day].map((part) => part.padStart(2, '0')).join('-')
  return /^(19|20)\d\d-\d\d-\d\d$/.test(iso) && new Date(iso).toJSON()?.startsWith(iso) ? iso : undefined
}

/** The day, as YYYY-MM-DD, that a text means under each order. A year of two digits could be in either century. */
function readingsOf(written: string): Partial<Record<DateOrder, string>> {
  const date = written
    .replace(/[ T]\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?:Z| ?[AP]M)?$/i, '')
    .replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3')
    .replace(/(?<=\d)(?:st|nd|rd|th)\b/i, '')
  const parts = date.match(/[^-/.,'\s]+/g) ?? []
  if (parts.length !== 3) return {}
  const named = parts.findIndex((part) => monthNumber(part) > 0)
  const [a, b, c] = parts.map((part, at) => (at === named ? String(monthNumber(part)) : part))
  const [dayFirst, monthFirst] = [realDay(c, b, a), realDay(c, a, b)]
  const only = realDay(a, b, c) ?? [monthFirst, dayFirst][named]
  return only || named >= 0 ? { day_first: only, month_first: only } : { day_first: dayFirst, month_first: monthFirst }
}

/** The order that a file's dates show, unless none does or they disagree. */
export function dateOrderOf(dates: string[]): DateOrder | undefined {
  const fitting = dates.map((date) => Object.entries(readingsOf(date)).filter(([, day]) => day))
  const shown = new Set(fitting.flatMap((orders) => (orders.length === 1 ? orders.map(([order]) => order) : [])))
  return shown.size === 1 ? ([...shown][0] as DateOrder) : undefined
}

/** The days that a text can mean in a file of this order: none, one, or two if the order is not known. */
export function daysMeantBy(written: string, order: DateOrder | undefined): string[] {
  const readings = readingsOf(written)
  return [...new Set((order ? [readings[order]] : Object.values(readings)).flatMap((day) => day ?? []))]
}
