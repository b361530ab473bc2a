import { createRequire } from 'node:module'
import type Holidays from 'date-holidays'

export const hourMs = 3_600_000
export const dayMs = 24 * hourMs

/** Whether a rail works on a day. Days are counted in UTC from 1 January 1970. */
type Calendar = (day: number) => boolean

const dayOf = (at: Date): number => Math.floor(at.getTime() / dayMs)

/** The day that a time falls in at this offset from UTC, as a daily cap counts it. */
export function localDayOf(atMs: number, utcOffsetHours: number): { day: number; endsAtMs: number } {
  const offsetMs = utcOffsetHours * hourMs
  const day = Math.floor((atMs + offsetMs) / dayMs)
  return { day, endsAtMs: (day + 1) * dayMs - offsetMs }
}

/** date-holidays holds every country's rules, so it is loaded only when a calendar is first consulted. */
const loadHolidays = (): typeof Holidays => createRequire(import.meta.url)('date-holidays')

function weekdaysExcept(createHolidays: () => Holidays): Calendar {
  const holidaysByYear = new Map<number, Set<number>>()
  function holidaysIn(year: number): Set<number> {
    const known = holidaysByYear.get(year)
    if (known) return known
    const holidays = createHolidays().getHolidays(year)
    const dates = holidays.filter(({ type }) => type === 'public').map(({ date }) => new Date(date.slice(0, 10)))
    const days = new Set(dates.map(dayOf))
    holidaysByYear.set(year, days)
    return days
  }
  return (day) => {
    const date = new Date(day * dayMs)
    const weekend = date.getUTCDay() === 0 || date.getUTCDay() === 6
    return !weekend && !holidaysIn(date.getUTCFullYear()).has(day)
  }
}

/** Closed at weekends and on a country's public holidays. */
export const nationalCalendar = (country: string): Calendar => weekdaysExcept(() => new (loadHolidays())(country))

/** Closed at weekends and on the given days, in date-holidays' grammar: `12-25`, `easter -2`. */
export const calendarClosedOn = (rules: string[]): Calendar =>
  weekdaysExcept(() => {
    const holidays = new (loadHolidays())()
    for (const rule of rules) holidays.setHoliday(rule, { name: rule, type: 'public' })
    return holidays
  })

/** For holidays that are declared at short notice, such as an election day, and that no library knows. */
function alsoClosedOn(isOpen: Calendar, dates: readonly string[]): Calendar {
  const closed = dates.map((date) => dayOf(new Date(date)))
  return (day) => isOpen(day) && !closed.includes(day)
}

function addBusinessDays(isOpen: Calendar, from: number, count: number): number {
  let day = from
  for (let left = count; left > 0; ) if (isOpen(++day)) left--
  return day
}

/** The same time of day, `count` business days on. */
export const businessDaysLater =
  (calendar: Calendar, count: number) =>
  (at: Date): Date =>
    new Date(addBusinessDays(calendar, dayOf(at), count) * dayMs + (at.getTime() % dayMs))

export const secondsLater =
  (seconds: number) =>
  (at: Date): Date =>
    new Date(at.getTime() + seconds * 1000)

interface Clearing {
  calendar: Calendar
  cutOffHourUtc: number
  businessDays: number
  arrivalHourUtc: number
}

/** A payout counts as received on the first business day whose cut-off it makes, and arrives `businessDays` later. */
export const afterClearing =
  ({ calendar, cutOffHourUtc, businessDays, arrivalHourUtc }: Clearing) =>
  (submittedAt: Date, closedDays: readonly string[] = []): Date => {
    const isOpen = alsoClosedOn(calendar, closedDays)
    const today = dayOf(submittedAt)
    const inTime = submittedAt.getUTCHours() < cutOffHourUtc && isOpen(today)
    const arrivalDay = addBusinessDays(isOpen, today, inTime ? businessDays : businessDays + 1)
    return new Date(arrivalDay * dayMs + arrivalHourUtc * hourMs)
  }
