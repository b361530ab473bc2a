import { circa, readDate } from '../lists/list-file.ts'
import { tiesOf } from '../lists/ties.ts'

/** An alias may hold apostrophes, so it ends only at one that closes the remark. */
export function weakAliasesIn(remarks: string): string[] {
  const aliases = remarks.matchAll(/\b[afn]\.k\.a\.,? '([^;]+?)'(?=\s*(?:;|\.?\s*$|\.\s))/gi)
  return [...aliases].map(([, alias = '']) => alias.trim())
}

/** The birth dates in `ListEntry`'s encoding, and the text of any that could not be read. */
export function birthDatesIn(remarks: string): { dates: string[]; unreadable: string[] } {
  const dates = new Set<string>()
  const unreadable: string[] = []
  for (const [, written = ''] of remarks.matchAll(/\bDOB:? ([^;]*)/g)) {
    const date = readPeriod(written.trim().replace(/\.$/, ''))
    if (date === undefined) unreadable.push(written)
    else dates.add(date)
  }
  return { dates: [...dates], unreadable }
}

function readPeriod(written: string): string | undefined {
  const isCirca = written.startsWith('circa ')
  const bounds = written
    .replace(/^circa /, '')
    .split(/ to |-/)
    .map(readDate)
  const [from, to = from] = bounds
  if (from === undefined || to === undefined || bounds.length > 2 || bounds.includes(undefined)) return undefined
  if (isCirca) return circa(from, to)
  return from === to ? from : `${from}/${to}`
}

/** Any country that the remarks mention counts, be it of birth, a passport or a posting. */
export function tiesIn(remarks: string, addresses: string[]): ReturnType<typeof tiesOf> {
  const nationalities = remarks.match(/\b(?:nationality|citizen) [^;]*/gi) ?? []
  return tiesOf(nationalities, [remarks, ...addresses])
}
