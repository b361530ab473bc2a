import { z } from '@hono/zod-openapi'
import { formatAmount, money, moneyJson } from '../../../ledger/money.ts'
import type { HolderDetails } from '../../../rails/index.ts'
import { depositReferenceOf } from '../../operations/bank/deposit-reference.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import type { AccountWithBalance } from '../../records/accounts.ts'
import { type Funding, fundingSources } from '../../records/bank/fundings.ts'
import { isComparable } from '../../screening/matching/index.ts'
import { askForLatin } from '../../screening/matching/scripts.ts'
import {
  amountText,
  birthDate,
  creatorSchema,
  metadata,
  moneyIn,
  moneySchema,
  partyType,
  readMoney,
  text,
  time,
  words,
} from './common.ts'
import { country, holderFields, holderJson, holderShape } from './details.ts'
import { journalId } from './journals.ts'

const name = words(200).refine(isComparable, { error: askForLatin, when: ({ issues }) => issues.length === 0 })

const limits = z
  .strictObject({ per_transfer: moneyIn(sendCurrencies).nullish(), per_day: moneyIn(sendCurrencies).nullish() })
  .openapi({ description: 'A transfer past either goes to review. Compliance sets them.' })

const optionalFields = {
  type: partyType.nullish(),
  birth_date: birthDate.transform((date) => date ?? null).nullish(),
  ...holderFields,
  external_id: text(255).nullish(),
  metadata: metadata.nullish(),
  limits: limits.optional(),
}

export const newAccountBody = z.strictObject({ name, country, currency: z.enum(sendCurrencies), ...optionalFields })

export const accountChangeBody = z.strictObject({
  name: name.optional(),
  country: country.optional(),
  ...optionalFields,
  reason: words(1_000).optional(),
})

export const accountSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    country: z.string(),
    currency: z.enum(sendCurrencies),
    type: partyType.nullable(),
    birth_date: z.string().nullable(),
    ...holderShape,
    deposit_reference: z.string().describe('What a payer writes on a bank transfer, for it to reach this account.'),
    status: z.enum(['active', 'frozen']),
    balance: z.object({ posted: moneySchema, held: moneySchema, available: moneySchema }),
    limits: z.object({ per_transfer: z.union([moneySchema, z.null()]), per_day: z.union([moneySchema, z.null()]) }),
    external_id: z.string().nullable(),
    metadata: metadata.nullable(),
    created_at: time,
    erased_at: time.nullable(),
  })
  .openapi('Account')

export type AccountJson = z.output<typeof accountSchema>

export function accountJson(account: AccountWithBalance, details: HolderDetails): AccountJson {
  const { frozen, posted, held, available } = account.balance
  const limit = (amount: bigint | null): AccountJson['limits']['per_day'] =>
    amount === null ? null : moneyJson(money(amount, account.currency))
  return {
    id: account.id,
    name: account.name,
    country: account.country,
    currency: account.currency,
    type: account.type,
    birth_date: account.birthDate,
    ...holderJson(details),
    deposit_reference: depositReferenceOf(account.id),
    status: frozen ? 'frozen' : 'active',
    balance: { posted: moneyJson(posted), held: moneyJson(held), available: moneyJson(available) },
    limits: { per_transfer: limit(account.perTransferMax), per_day: limit(account.perDayMax) },
    external_id: account.externalId,
    metadata: account.metadata,
    created_at: account.createdAt.toISOString(),
    erased_at: account.erasedAt?.toISOString() ?? null,
  }
}

export const newFundingBody = z
  .strictObject({
    amount: amountText,
    currency: z.enum(sendCurrencies),
    bank_reference: text(70).trim().nullish().describe('The bank’s id for the payment, or its end-to-end id.'),
    allow_duplicate: z
      .boolean()
      .optional()
      .describe('Says that it is other money than a deposit of the same amount that came by another route.'),
    same_as: text(70).optional().describe('Says that it is the money of this deposit, or of this unidentified entry.'),
  })
  .transform(
    ({ amount, currency, bank_reference: reference, allow_duplicate: allowDuplicate, same_as: sameAs }, context) => ({
      amount: readMoney(amount, currency, context),
      bankReference: reference || null,
      allowDuplicate,
      sameAs,
    }),
  )

export const fundingSchema = z
  .object({
    id: z.string(),
    account_id: z.string(),
    amount: z.string(),
    currency: z.enum(sendCurrencies),
    journal_id: z.string(),
    bank_reference: z.string().nullable(),
    bank_entry_id: z.string().nullable().describe('Its entry, once a statement has shown it.'),
    source: z.enum(fundingSources).describe('The route that booked it.'),
    reported_by: z.array(z.enum(fundingSources)).describe('The routes that reported it again, and booked nothing.'),
    reversed_at: time.nullable(),
    created_by: creatorSchema,
    created_at: time,
  })
  .openapi('Funding')

export const fundingJson = (funding: Funding): z.output<typeof fundingSchema> => ({
  id: funding.id,
  account_id: funding.accountId,
  amount: formatAmount(money(funding.amount > 0n ? funding.amount : -funding.amount, funding.currency)),
  currency: funding.currency,
  journal_id: journalId(funding.journal),
  bank_reference: funding.bankReference,
  bank_entry_id: funding.entryId,
  source: funding.source,
  reported_by: funding.reportedBy,
  reversed_at: funding.reversedAt?.toISOString() ?? null,
  created_by: funding.createdBy,
  created_at: funding.createdAt.toISOString(),
})

export const statementLineSchema = z
  .object({
    journal_id: z.string(),
    kind: z.string(),
    transfer_id: z.string().nullable(),
    direction: z.enum(['debit', 'credit']),
    amount: moneySchema,
    balance: moneySchema.openapi({ description: 'The posted balance after this line.' }),
    posted_at: time,
  })
  .openapi('StatementLine')
