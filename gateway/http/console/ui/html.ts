import type { JSX } from 'hono/jsx/jsx-runtime'

export type Html = JSX.Element

/** `compensation_failed` as `Compensation failed`. */
export const inWords = (name: string): string =>
  name === 'iban' ? 'IBAN' : name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ')

export const grouped = (digits: string | number | bigint): string =>
  String(digits).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','))

export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`

export const shortened = (id: string): string => id.replace(/([0-9a-f]{6})[0-9a-f]{22,}([0-9a-f]{4})$/i, '$1…$2')
