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
export const shifted = (time: Date, ms: number): Date => new Date(time.getTime() + ms)

export function spanOfMonth(month: string): Required<Span> {
  const from = new Date(`${month}-01`)
  return { from, until: new Date(Date.UTC(from.getUTCFullYear(), from.getUTCMonth() + 1)) }
}
