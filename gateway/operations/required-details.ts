// Which details a payment must carry: those that its provider needs, and from the operator's amount all that the Travel
// Rule asks for.
import { money } from '../../ledger/index.ts'
import {
  type Detail,
  keyOfAccount,
  type RailName,
  type Requirement,
  type SenderDetails,
  senderTypeOf,
} from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { FieldError } from '../platform/problem.ts'
import type { Price } from '../pricing/price.ts'
import { worth } from '../pricing/valuation.ts'
import { type Holder, type Sender, sendersOf } from '../records/accounts.ts'
import { readLatestPerUsd } from '../records/rates.ts'
import { senderDetailsOf } from '../records/sender-details.ts'
import type { Grounds, Recipient } from '../records/transfers/transfer.ts'
import type { SagaServices } from '../saga/services.ts'
import type { Settings } from '../saga/settings.ts'

/** The EU's regulation can be read to ask for a document or else a birth date and place, so both are asked for. */
export const travelRule: readonly Requirement[] = [
  'sender.address',
  'purpose',
  'recipient.address',
  { senderType: 'person', details: ['sender.document', 'sender.birthDate', 'sender.birthPlace'] },
  { senderType: 'organization', details: ['sender.registrationNumber'] },
]

export interface DetailedPayment extends Grounds {
  rail: RailName
  recipient: Recipient
  price: Price
}

type Has = (sender: SenderDetails, payment: DetailedPayment) => unknown

/** What each detail is called in a sentence, and how to tell that it was given. */
const details: Record<Detail, [inWords: string, has: Has]> = {
  'sender.address': ['the sender’s address, with its street and town', ({ address }) => address?.line],
  'sender.address.postalCode': ['the sender’s postal code', ({ address }) => address?.postalCode],
  'sender.document': ['the sender’s identity document', ({ document }) => document],
  'sender.nationality': ['the sender’s nationality', ({ nationality }) => nationality],
  'sender.birthDate': ['the sender’s date of birth', ({ birthDate }) => birthDate],
  'sender.birthPlace': ['the sender’s place of birth', ({ birthPlace }) => birthPlace],
  'sender.phone': ['the sender’s phone number', ({ phone }) => phone],
  'sender.registrationNumber': ['the sender’s registration number', ({ registrationNumber }) => registrationNumber],
  'sender.lei': ['the sender’s LEI', ({ lei }) => lei],
  purpose: ['the payment’s purpose', (_, { purpose }) => purpose],
  sourceOfFunds: ['the source of the funds', (_, { sourceOfFunds }) => sourceOfFunds],
  'recipient.address': ['the recipient’s town', (_, { recipient }) => recipient.address],
  'recipient.address.line': ['the recipient’s street', (_, { recipient }) => recipient.address?.line],
  'recipient.address.postalCode': ['the recipient’s postal code', (_, { recipient }) => recipient.address?.postalCode],
}

export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)

/** A detail as the API names it. Of a recipient's address, only the town is always needed. */
export const fieldOf = (detail: Detail): string =>
  detail === 'recipient.address' ? 'recipient.address.city' : snakeCase(detail)

const neededBy = (requirements: readonly Requirement[], sender: SenderDetails, { country }: Recipient): Detail[] =>
  requirements.flatMap((each) => {
    if (typeof each === 'string') return each
    const applies =
      (each.senderType ?? senderTypeOf(sender)) === senderTypeOf(sender) && (each.countries?.includes(country) ?? true)
    return applies ? each.details : []
  })

export interface MissingDetails {
  /** What the account lacks, each once. */
  ofSender: FieldError[]
  /** What each payment lacks, by its place among those given. One that lacks nothing is left out. */
  ofPayments: Map<number, FieldError[]>
}

/** `allFrom` is the amount, in the sender's currency, from which the Travel Rule applies. */
function findMissingDetails(
  { corridors, rails }: Pick<Settings, 'corridors' | 'rails'>,
  sender: SenderDetails,
  payments: DetailedPayment[],
  allFrom: bigint | null,
): MissingDetails {
  // The law adds linked payments together, so the parts of a sum count as the whole.
  const totals = new Map<string, bigint>()
  for (const { recipient, price } of allFrom === null ? [] : payments) {
    const key = keyOfAccount(recipient.account)
    totals.set(key, (totals.get(key) ?? 0n) + price.send.amount)
  }
  const ofSender = new Map<Detail, FieldError>()
  const ofPayments = new Map<number, FieldError[]>()
  for (const [index, payment] of payments.entries()) {
    const { rail, recipient } = payment
    const isLarge = allFrom !== null && (totals.get(keyOfAccount(recipient.account)) as bigint) >= allFrom
    const requires = corridors[rail]?.rail.requires
    if (!requires && !isLarge) continue
    const ofProvider = neededBy(requires ?? [], sender, recipient)
    for (const detail of new Set(isLarge ? [...ofProvider, ...neededBy(travelRule, sender, recipient)] : ofProvider)) {
      const [inWords, has] = details[detail]
      const isProviders = ofProvider.includes(detail)
      // The law takes an LEI in place of a company's number.
      const hasOther = !isProviders && detail === 'sender.registrationNumber' && sender.lei
      if (has(sender, payment) || hasOther || ofSender.has(detail)) continue
      const who = isProviders ? `This payment by ${rails.titleOf(rail)}` : 'A payment of this size'
      const error = { field: fieldOf(detail), message: `${who} needs ${inWords}.`, code: 'details_required' as const }
      if (detail.startsWith('sender.'))
        ofSender.set(detail, { ...error, message: `${error.message} Add it to the account.` })
      else ofPayments.set(index, [...(ofPayments.get(index) ?? []), error])
    }
  }
  return { ofSender: [...ofSender.values()], ofPayments }
}

export type DetailCheck = (holder: Holder, payments: DetailedPayment[]) => MissingDetails

/** `currencies` are those of the senders that it will be asked about. */
export async function readDetailCheck(db: Database, settings: Settings, currencies: string[]): Promise<DetailCheck> {
  const cents = settings.detailsRequiredFromEurCents
  const perUsd = cents && currencies.some((currency) => currency !== 'EUR') ? await readLatestPerUsd(db) : {}
  return (holder, payments) => {
    const { currency } = holder
    const allFrom = cents && currency !== 'EUR' ? worth([money(cents, 'EUR')], currency, perUsd).amount : cents
    return findMissingDetails(settings, senderDetailsOf(holder), payments, allFrom)
  }
}

/** For a preview, which stores nothing. Acceptance asks again, under its locks. */
export async function missingDetails(
  { db, settings }: Pick<SagaServices, 'db' | 'settings'>,
  { number, currency }: Sender,
  payments: DetailedPayment[],
): Promise<MissingDetails> {
  const holder = (await sendersOf(db, [{ account: number }])).get(number) as Holder
  return (await readDetailCheck(db, settings, [currency]))(holder, payments)
}

/** The errors as a request has them. A batch's payments have a `row`. */
export const detailErrors = ({ ofSender, ofPayments }: MissingDetails, payments: { row?: number }[]): FieldError[] =>
  ofSender.concat(
    [...ofPayments].flatMap(([index, errors]) => {
      const row = payments[index]?.row
      return row === undefined
        ? errors
        : errors.map((error) => ({ ...error, field: `transfers.${row}.${error.field}`, row }))
    }),
  )
