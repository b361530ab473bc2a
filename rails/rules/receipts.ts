/** `serial` in at least `length` digits. */
export const padded = (serial: number, length: number): string => String(serial).padStart(length, '0')

/** `20270326`, in UTC. */
export const dateDigits = (at: Date): string => at.toISOString().slice(0, 10).replaceAll('-', '')

/** `093005`, in UTC. */
export const timeDigits = (at: Date): string => at.toISOString().slice(11, 19).replaceAll(':', '')
