/** `serial` in at least `length` digits. */
export const padded = (serial: number, length: number): string => String(serial).padStart(length, '0')

/** `20270326`, in UTC. */
export const dateDigits = (at: Date): string =>
  String(at.getUTCFullYear() * 10_000 + (at.getUTCMonth() + 1) * 100 + at.getUTCDate())

/** `093005`, in UTC. */
export const timeDigits = (at: Date): string =>
  padded(at.getUTCHours() * 10_000 + at.getUTCMinutes() * 100 + at.getUTCSeconds(), 6)

/** Receipts such as `EFT202703260000000042`. */
export const datedReceipt =
  (prefix: string) =>
  (serial: number, at: Date): string =>
    `${prefix}${dateDigits(at)}${padded(serial, 10)}`
