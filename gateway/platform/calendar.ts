// The books' days and months, which are UTC's.

export const minuteMs = 60_000
export const hourMs = 60 * minuteMs
export const dayMs = 24 * hourMs

/** From `from`, up to but not including `until`. An end that is not given is open. */
export interface Span {
  from?: Date
  until?: Date
}

export const dayOf = (time: Date): string => time.toISOString().slice(0, 10)
export const monthOf = (time: Date): string => time.toISOString().slice(0, 7)

/** For a sentence that a person reads. */
export const minuteOf = (time: Date): string => `${time.toISOString().slice(0, 16).replace('T', ' ')} UTC`

export const startOfDay = (time: Date): Date => new Date(dayOf(time))
/** Where something that has only a day is dated, so that no way of typing that day's start or end leaves it out. */
export const noonOf = (day: string): Date => new Date(`${day}T12:00:00Z`)
export const shifted = (time: Date, ms: number): Date => new Date(time.getTime() + ms)

export function spanOfMonth(month: string): Required<Span> {
  const from = new Date(`${month}-01`)
  return { from, until: new Date(Date.UTC(from.getUTCFullYear(), from.getUTCMonth() + 1)) }
}

/** Whether two times are less than `ms` apart, either way round: a clock may have jumped forward and been set back. */
export const isWithinMs = (ms: number, a: Date, b: Date): boolean => Math.abs(a.getTime() - b.getTime()) < ms
