type BirthDateFit = 'same' | 'possible' | 'different'

// Listed dates are often estimates, and a date converted from another calendar can be a year out.
const nearYears = 2

/** Only `different` clears a hit, so a date that is missing or unreadable on either side is `possible`. */
export function compareBirthDate(given: string | undefined, listed: readonly string[]): BirthDateFit {
  if (given === undefined || !/^\d{4}-\d\d-\d\d$/.test(given) || listed.length === 0) return 'possible'
  if (listed.includes(given)) return 'same'
  return listed.every((date) => isYearsApart(given, date) && !isSlipInYear(given, date)) ? 'different' : 'possible'
}

function isYearsApart(given: string, listed: string): boolean {
  const year = Number.parseInt(given, 10)
  const bounds = listed.split('/').map((date) => Number.parseInt(date, 10))
  return year < Math.min(...bounds) - nearYears || year > Math.max(...bounds) + nearYears
}

/** The same day and month, with one digit of the year mistyped or its last two swapped. */
function isSlipInYear(given: string, listed: string): boolean {
  if (given.slice(4) !== listed.slice(4)) return false
  const wrongDigits = [0, 1, 2, 3].filter((at) => given[at] !== listed[at]).length
  return wrongDigits === 1 || listed.startsWith(`${given.slice(0, 2)}${given[3]}${given[2]}`)
}
