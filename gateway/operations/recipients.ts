// Checks what a client says of a payment's recipient against its rail's rules.

import { type PostalAddress, type RailName, type RailRegistry, type RailRules, spellFor } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { fieldProblem, fieldsProblem } from '../platform/problem.ts'
import type { PartyType, Sender } from '../records/accounts.ts'
import { asPayee, type SavedRecipient, savedRecipientsNamed } from '../records/recipients.ts'
import type { Recipient } from '../records/transfers/transfer.ts'
import { isComparable } from '../screening/matching/index.ts'
import { askForLatin } from '../screening/matching/scripts.ts'

/** Its country is by default that of the recipient's account. */
export type GivenAddress = Omit<PostalAddress, 'country'> & { country?: string }

export interface GivenRecipient {
  name: string
  type?: PartyType
  birth_date?: string
  address?: GivenAddress | null
  [railField: string]: unknown
}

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
  { name, type, birth_date: birthDate, address, ...fields }: GivenRecipient,
  isNameComparable = isComparable(name),
): Recipient {
  checkFieldsExist(rails, Object.keys(fields))
  const check = rails.get(rail).checkAccount(fields as Record<string, string | undefined>)
  const problems = [
    ...(isNameComparable ? [] : [{ field: 'name', message: askForLatin }]),
    ...(check.ok ? [] : check.problems),
  ]
  if (!check.ok || problems.length > 0) throw fieldsProblem('invalid_recipient', problems).under('recipient')
  const { account, extras, country } = check
  return { name, type, birthDate, account, extras, country, address: address ? { country, ...address } : undefined }
}

/** What is needed to tell whom a request pays. */
export interface Directory {
  rails: RailRegistry
  /** The saved recipients that it names, by id. */
  saved: Map<string, SavedRecipient>
}

type Naming = { recipient?: GivenRecipient; recipient_id?: string }

export const savedAmong = (db: Database, sender: Sender, payments: Naming[]): Promise<Directory['saved']> =>
  savedRecipientsNamed(
    db,
    sender.number,
    payments.flatMap(({ recipient_id: id }) => id ?? []),
  )

/** The recipient that a payment gives, or the saved one that it names. */
export function recipientOf(
  { rails, saved }: Directory,
  rail: RailName,
  { recipient, recipient_id: id = '' }: Naming,
  isNameComparable?: boolean,
): Recipient {
  if (recipient) return checkRecipient(rails, rail, recipient, isNameComparable)
  const found = saved.get(id)
  if (found?.rail === rail) return asPayee(found)
  const message = found
    ? `This recipient is paid by ${rails.titleOf(found.rail)}. Quote for the rail ${found.rail}.`
    : 'This account has no such recipient, or it has been deleted.'
  throw fieldProblem('invalid_recipient', 'recipient_id', message)
}

export function checkReference(rules: RailRules, reference: string | null | undefined): string | null {
  if (!reference) return null
  const { length } = [...spellFor(rules, reference)]
  if (length <= rules.referenceLengthMax) return reference
  const cause = length > [...reference].length ? `, and this has ${length} once it is in that rail’s alphabet` : ''
  const message = `${rules.title} shows at most ${rules.referenceLengthMax} characters${cause}. Shorten it.`
  throw fieldProblem('invalid_request', 'reference', message)
}
