// A rail's own functions are the user's code, and run where a transfer has been accepted. What they give is checked.
import type { RecipientAccount } from './rail.ts'
import type { AccountCheck, RailRules } from './rules.ts'

/** Gives what `own` does if `read` can use that, and otherwise what `usual` does. */
export const orUsual =
  <Given extends unknown[], Result>(
    own: ((...given: Given) => unknown) | undefined,
    read: (result: unknown) => Result | undefined,
    usual: (...given: Given) => Result,
  ) =>
  (...given: Given): Result => {
    try {
      return (own && read(own(...given))) ?? usual(...given)
    } catch {
      return usual(...given)
    }
  }

export const asDate = (result: unknown): Date | undefined =>
  result instanceof Date && !Number.isNaN(result.getTime()) ? result : undefined

export const asText = (result: unknown): string | undefined =>
  typeof result === 'string' || typeof result === 'number' ? String(result) : undefined

type Accounts = Pick<RailRules, 'recipientFields' | 'checkAccount'>

/** Runs the user's check across fields, once each field has passed its own. It can respell fields, and add none. */
export const thenAcrossFields =
  ({ recipientFields, checkAccount }: Accounts, own: RailRules['checkAccount']): RailRules['checkAccount'] =>
  (typed) => {
    const first = checkAccount(typed)
    if (!first.ok) return first
    const names = recipientFields.map(({ name }) => name)

    function read(result: unknown): AccountCheck | undefined {
      const { ok, problems, account = {}, country = first.ok && first.country } = Object(result)
      if (ok === false && problems.length > 0) {
        const all: { field: unknown; message: unknown }[] = problems
        return { ok, problems: all.map(({ field, message }) => ({ field: String(field), message: String(message) })) }
      }
      if (ok !== true || !first.ok || !/^[a-z]{2}$/i.test(country)) return undefined
      const respelled = names.map((name) => [name, asText(account[name]) || first.account[name]])
      return { ...first, account: Object.fromEntries(respelled) as RecipientAccount, country: country.toUpperCase() }
    }
    const message =
      'The rail’s checkAccount failed, or did not give { ok, account, country } or { ok, problems } at once.'
    const unchecked = (): AccountCheck => ({ ok: false, problems: [{ field: names[0] as string, message }] })
    return orUsual(own, read, unchecked)({ ...first.account, ...first.extras })
  }
