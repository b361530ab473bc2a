import { type RailName, railRules } from '../../rails/index.ts'
import type { Account } from '../accounts/accounts.ts'
import type { Metadata, PartyType } from '../accounts/schema.ts'
import { askForLatin } from '../compliance/latin.ts'
import { isComparable } from '../compliance/matching/index.ts'
import { fieldProblem, fieldsProblem } from '../problem.ts'
import type { Price } from '../quotes/price.ts'
import type { Draft } from './application.ts'
import type { Recipient } from './transfer.ts'

/** A transfer as a client describes it, apart from its price. */
export interface TransferDetails {
  recipient: { name: string; type?: PartyType; birth_date?: string } & Record<string, string | undefined>
  reference?: string | null
  external_id?: string | null
  metadata?: Metadata | null
}

export function checkRecipient(rail: RailName, given: TransferDetails['recipient']): Recipient {
  const { name, type, birth_date: birthDate, ...fields } = given
  const check = railRules[rail].checkAccount(fields)
  const problems = [
    ...(isComparable(name) ? [] : [{ field: 'name', message: askForLatin }]),
    ...(check.ok ? [] : check.problems),
  ]
  if (!check.ok || problems.length > 0) throw fieldsProblem('invalid_recipient', problems).under('recipient')
  return { name, type, birthDate, account: check.account, country: check.country }
}

export function checkReference(rail: RailName, reference: string | null | undefined): string | null {
  const { referenceLengthMax } = railRules[rail]
  if (!reference || [...reference].length <= referenceLengthMax) return reference || null
  throw fieldProblem(
    'invalid_request',
    'reference',
    `${rail} shows at most ${referenceLengthMax} characters. Shorten it.`,
  )
}

/** `field` is where the request names the send currency. */
export function checkCurrency(account: Pick<Account, 'currency'>, price: Price, field: string): Price {
  if (price.send.currency === account.currency) return price
  const message = `The account holds ${account.currency}, not ${price.send.currency}. Quote in ${account.currency}.`
  throw fieldProblem('invalid_request', field, message)
}

export const draftOf = (id: string, rail: RailName, price: Price, details: TransferDetails): Draft => ({
  id,
  rail,
  price,
  recipient: checkRecipient(rail, details.recipient),
  reference: checkReference(rail, details.reference),
  externalId: details.external_id ?? null,
  metadata: details.metadata ?? null,
})
