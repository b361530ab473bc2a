import { z } from '@hono/zod-openapi'
import { type MoneyJson, money, moneyJson } from '../../../ledger/money.ts'
import type { Booking } from '../../operations/bank/book.ts'
import { type Comparison, itemKinds } from '../../operations/bank/compare.ts'
import type { Imported } from '../../operations/bank/import.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import { type BankEntry, entryKinds, entryStatuses } from '../../records/bank/entries.ts'
import type { Statement } from '../../records/bank/statements.ts'
import { idOf, moneySchema, pageQuery, reasonBody, time } from './common.ts'
import { journalId } from './journals.ts'

const day = z.string().openapi({ format: 'date' })

export const statementSchema = z
  .object({
    id: z.string(),
    reference: z.string().describe('The bank’s own id for it.'),
    bank_account: z.string(),
    currency: z.enum(sendCurrencies),
    first_day: day,
    last_day: day,
    opening: z.union([moneySchema, z.null()]),
    closing: moneySchema,
    credits: moneySchema,
    debits: moneySchema,
    entry_count: z.number(),
    warnings: z.array(z.string()),
    imported_at: time,
    withdrawn_at: time.nullable(),
  })
  .openapi('BankStatement')

export function statementJson(statement: Statement): z.output<typeof statementSchema> {
  const { id, reference, currency, opening = null, warnings } = statement
  const shown = (amount: bigint): MoneyJson => moneyJson(money(amount, currency))
  return {
    id,
    reference,
    bank_account: statement.bankAccount,
    currency,
    first_day: statement.firstDay,
    last_day: statement.lastDay,
    opening: opening === null ? null : shown(opening),
    closing: shown(statement.closing),
    credits: shown(statement.credits),
    debits: shown(statement.debits),
    entry_count: statement.entryCount,
    warnings,
    imported_at: statement.importedAt.toISOString(),
    withdrawn_at: statement.withdrawnAt?.toISOString() ?? null,
  }
}

export const importSchema = z.object({
  data: z.array(
    z.object({
      ...statementSchema.shape,
      new_entries: z.number().describe('Payments that no earlier statement had.'),
      is_new_account: z.boolean().describe('It is the first of its bank account. Check that the account is yours.'),
    }),
  ),
})

export type ImportJson = z.output<typeof importSchema>

export const importJson = (imported: Imported[]): ImportJson => ({
  data: imported.map((each) => ({
    ...statementJson(each),
    new_entries: each.newEntries,
    is_new_account: each.isNewAccount,
  })),
})

export const withdrawalBody = reasonBody.extend({
  with_later: z.boolean().optional().describe('Also those of its bank account that were imported after it.'),
})

export const entryQuery = z.strictObject({
  status: z.enum(entryStatuses).optional(),
  kind: z.enum(entryKinds).optional(),
  is_guess: z
    .enum(['true', 'false'])
    .transform((word) => word === 'true')
    .optional(),
  ...pageQuery,
})

export const entrySchema = z
  .object({
    id: z.string(),
    statement_id: z.string(),
    booked_on: day,
    direction: z.enum(['credit', 'debit']).describe('As the bank sees it: a credit came in.'),
    amount: moneySchema,
    bank_reference: z.string().nullable(),
    end_to_end_id: z.string().nullable(),
    counterparty: z.string().nullable(),
    remittance: z.string(),
    status: z.enum(entryStatuses),
    account_id: z.string().nullable(),
    kind: z.enum(entryKinds).nullable().describe('What it is, once it is matched.'),
    matched_id: z.string().nullable().describe('The deposit, withdrawal, trade, adjustment, transfer or other entry.'),
    journal_id: z.string().nullable(),
    is_guess: z.boolean().describe('Matched by its amount alone. Book it as that match to confirm it, or unbook it.'),
  })
  .openapi('BankEntry')

export const entryJson = (entry: BankEntry): z.output<typeof entrySchema> => ({
  id: entry.id,
  statement_id: entry.statementId,
  booked_on: entry.bookedOn,
  direction: entry.amount > 0n ? 'credit' : 'debit',
  amount: moneyJson(money(entry.amount > 0n ? entry.amount : -entry.amount, entry.currency)),
  bank_reference: entry.bankReference,
  end_to_end_id: entry.endToEndId,
  counterparty: entry.counterparty,
  remittance: entry.remittance,
  status: entry.status,
  account_id: entry.accountId,
  kind: entry.kind,
  matched_id: entry.subject,
  journal_id: entry.journal === null ? null : journalId(entry.journal),
  is_guess: entry.isGuess,
})

const needs = { refund: 'entry_id', match: 'journal_id' } as const

export const bookingBody = z
  .strictObject({
    as: z.enum(['deposit', 'charge', 'unidentified', 'refund', 'match']).default('deposit'),
    account_id: idOf('acct').optional().describe('For a deposit. The default is the account that the entry names.'),
    allow_duplicate: z
      .boolean()
      .optional()
      .describe('For a deposit: credit it although one of this amount is waiting.'),
    entry_id: idOf('entry').optional().describe('For a refund: the entry that this one undoes.'),
    journal_id: z
      .string()
      .regex(/^jr_\d{1,15}$/, 'Give a journal’s id, such as jr_8192.')
      .optional()
      .describe('For a match: the journal that has booked it already.'),
  })
  .transform((body, context): Booking => {
    const { as, account_id: accountId, entry_id: entryId, journal_id: journal } = body
    if (as === 'deposit') return { as, accountId, allowDuplicate: body.allow_duplicate }
    if (as === 'refund' && entryId) return { as, entryId }
    if (as === 'match' && journal) return { as, journal: Number(journal.slice(3)) }
    if (as === 'charge' || as === 'unidentified') return { as }
    context.addIssue({
      code: 'custom',
      path: [needs[as]],
      message: `A ${as} needs it.`,
      params: { plain: `Choose one, which a ${as} needs.` },
    })
    return z.NEVER
  })

export const proposalsSchema = z.object({
  booked: z.number(),
  frozen: z.number().describe('Those that stay proposed, because their account is frozen.'),
})

const itemsShownMax = 1_000

export const comparisonSchema = z
  .object({
    currency: z.enum(sendCurrencies),
    last_day: day.describe('The last day that the statements reach.'),
    statements: moneySchema,
    books: moneySchema,
    difference: moneySchema.describe('`statements` less `books`. The items add up to it.'),
    items: z.array(
      z.object({ kind: z.enum(itemKinds), id: z.string().nullable(), day: day.nullable(), amount: moneySchema }),
    ),
    items_omitted: z.number().describe('Those past the first 1,000.'),
  })
  .openapi('BankComparison')

export function comparisonJson({
  currency,
  lastDay,
  statements,
  books,
  items,
}: Comparison): z.output<typeof comparisonSchema> {
  const shown = (amount: bigint): MoneyJson => moneyJson(money(amount, currency))
  return {
    currency,
    last_day: lastDay,
    statements: shown(statements),
    books: shown(books),
    difference: shown(statements - books),
    items: items.slice(0, itemsShownMax).map(({ kind, id, day, amount }) => ({ kind, id, day, amount: shown(amount) })),
    items_omitted: Math.max(0, items.length - itemsShownMax),
  }
}
