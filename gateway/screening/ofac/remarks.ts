const months = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const circaYears = 3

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
  if (isCirca) return `${Number.parseInt(from, 10) - circaYears}/${Number.parseInt(to, 10) + circaYears}`
  return from === to ? from : `${from}/${to}`
}

/** `23 Nov 1962`, `23 November 1962`, `Nov 1962` or `1962`. */
function readDate(written: string): string | undefined {
  const [, day, monthName, year] = /^(?:(?:(\d\d?) )?([a-z]{3})[a-z]* )?((?:18|19|20)\d\d)$/i.exec(written) ?? []
  if (monthName === undefined) return year
  const month = months.indexOf(monthName.toLowerCase()) + 1
  if (month === 0) return undefined
  return [year, String(month), day].flatMap((part) => part?.padStart(2, '0') ?? []).join('-')
}
