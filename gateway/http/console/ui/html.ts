import type { JSX } from 'hono/jsx/jsx-runtime'
import { formatMoney, type Money } from '../../../../ledger/index.ts'

export type Html = JSX.Element

/** `compensation_failed` as `Compensation failed`. */
export const inWords = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ')

/** The text of a refusal or a finding for someone at a form, which does not name the API's fields. */
export const inPlainWords = (said: { plain?: string } & ({ message: string } | { detail: string })): string =>
  said.plain ?? ('message' in said ? said.message : said.detail)

export const grouped = (digits: string | number | bigint): string =>
  String(digits).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','))

export const shownMoney = (money: Money): string => grouped(formatMoney(money))

/** An amount without its sign, for a sentence that says which way the money went. */
export const sizeOf = (money: Money): string => shownMoney(money).replace('-', '')

export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`

export const sentences = (...some: (string | false | undefined)[]): string => some.filter(Boolean).join(' ')

export const shortened = (id: string): string => id.replace(/([0-9a-f]{6})[0-9a-f]{22,}([0-9a-f]{4})$/i, '$1…$2')
