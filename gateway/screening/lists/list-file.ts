import { monthNumber } from '../../platform/written-dates.ts'
import type { ListEntry } from '../matching/entry.ts'

/** Who publishes a list, which also says how its file is read. `own` is the operator's CSV. */
export const publishers = ['ofac', 'ofac-non-sdn', 'un', 'eu', 'uk'] as const

export type ListFormat = (typeof publishers)[number] | 'own'

export const formatOf = (list: string): ListFormat => publishers.find((publisher) => publisher === list) ?? 'own'

export const listName = {
  pattern: /^[a-z][a-z0-9_-]{0,39}$/,
  rule: 'Name a list with up to 40 lower-case letters, digits, - and _, beginning with a letter.',
}

/** The most records that a file may have: more than would fit in the index, and few enough to read into the pool's heap. */
export const recordsMax = 250_000

export const tooManyRecords = (path: string): Error =>
  fileError(
    path,
    undefined,
    `has over ${recordsMax} records, which would not fit in memory`,
    'Check that it is the list.',
  )

export interface ListContents {
  entries: ListEntry[]
  warnings: string[]
}

export function fileError(path: string, line: number | undefined, cause: string, remedy: string): Error {
  return new Error(`${path}${line === undefined ? '' : `, line ${line}`}: ${cause}. ${remedy}`)
}

const circaYears = 3

/** "About 1960" or "about 1960 to 1962", as a range of years. */
export const circa = (from: string, to = from): string =>
  `${Number.parseInt(from, 10) - circaYears}/${Number.parseInt(to, 10) + circaYears}`

/** Each name once. It keeps the first kind that it is given, unless that is `weak`. */
export function distinctNames(names: ListEntry['names']): ListEntry['names'] {
  const byText = new Map<string, ListEntry['names'][number]>()
  for (const { name, kind } of names) {
    const text = name.replace(/\s+/g, ' ').trim()
    if (text && (byText.get(text)?.kind ?? 'weak') === 'weak') byText.set(text, { name: text, kind })
  }
  return [...byText.values()]
}

/** A date that could not be read may be the true one. All are dropped then, or the others could clear a true match. */
export const datesOrNone = (dates: (string | undefined)[]): string[] =>
  dates.includes(undefined) ? [] : [...new Set(dates as string[])]

/** `23 Nov 1962`, `23 November 1962`, `Nov 1962` or `1962`. */
export function readDate(written: string): string | undefined {
  const [, day, monthName, year] = /^(?:(?:(\d\d?) )?([a-z]{3})[a-z]* )?((?:18|19|20)\d\d)$/i.exec(written) ?? []
  if (monthName === undefined) return year
  const month = monthNumber(monthName)
  if (month === 0) return undefined
  return [year, String(month), day].flatMap((part) => part?.padStart(2, '0') ?? []).join('-')
}
