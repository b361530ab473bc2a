// Checks what a client says of a payment's recipient against its rail's rules.
import { type RailName, type RailRegistry, type RailRules, spellFor } from '../../rails/index.ts'
import { fieldProblem, fieldsProblem } from '../platform/problem.ts'
import type { PartyType } from '../records/accounts.ts'
import type { Recipient } from '../records/transfers/transfer.ts'
import { isComparable } from '../screening/matching/index.ts'
import { askForLatin } from '../screening/matching/scripts.ts'

export type GivenRecipient = { name: string; type?: PartyType; birth_date?: string } & Record<
  string,
  string | undefined
>

/** A recipient's fields depend on the configuration, so no schema can refuse one that no rail has. */
export function checkFieldsExist(rails: RailRegistry, names: string[]): void {
  const message = 'There is no such field. Check its spelling, or remove it.'
  const unknown = names.filter((name) => !rails.fields.some((field) => field.name === name))
  if (unknown.length > 0)
    throw fieldsProblem(
      'invalid_request',
      unknown.map((field) => ({ field, message })),
    ).under('recipient')
}

/**
 * A user's own checks are functions, which only this process has. Judging a name can be slow, so whatever reads many
 * in the pool judges them there, and gives `isNameComparable`.
 */
export function checkRecipient(
  rails: RailRegistry,
  rail: RailName,
  { name, type, birth_date: birthDate, ...fields }: GivenRecipient,
  isNameComparable = isComparable(name),
): Recipient {
  checkFieldsExist(rails, Object.keys(fields))
  const check = rails.get(rail).checkAccount(fields)
  const problems = [
    ...(isNameComparable ? [] : [{ field: 'name', message: askForLatin }]),
    ...(check.ok ? [] : check.problems),
  ]
  if (!check.ok || problems.length > 0) throw fieldsProblem('invalid_recipient', problems).under('recipient')
  return { name, type, birthDate, account: check.account, extras: check.extras, country: check.country }
}

export function checkReference(rules: RailRules, reference: string | null | undefined): string | null {
  if (!reference) return null
  const { length } = [...spellFor(rules, reference)]
  if (length <= rules.referenceLengthMax) return reference
  const cause = length > [...reference].length ? `, and this has ${length} once it is in that rail’s alphabet` : ''
  const message = `${rules.title} shows at most ${rules.referenceLengthMax} characters${cause}. Shorten it.`
  throw fieldProblem('invalid_request', 'reference', message)
}
