import { z } from '@hono/zod-openapi'
import { formatAmount, money } from '../../../ledger/index.ts'
import { entriesOf, type NamedEntry } from '../../operations/books/adjustments.ts'
import { creatorOf } from '../../records/audit.ts'
import { type Adjustment, adjustmentStatuses } from '../../records/books/adjustments.ts'
import { amountText, creatorSchema, currencyCode, pageQuery, readMoney, time, words } from './common.ts'
import { journalId } from './journals.ts'

const direction = z.enum(['debit', 'credit'])

const entry = z
  .strictObject({ account: words(120).trim(), direction, amount: amountText, currency: currencyCode })
  .transform(({ account, direction, amount: text, currency }, context): NamedEntry => {
    const { amount } = readMoney(text, currency, context)
    if (amount === 0n) context.addIssue({ code: 'custom', path: ['amount'], message: 'Give an amount above zero.' })
    return { account, currency, amount: direction === 'debit' ? amount : -amount }
  })

export const newAdjustmentBody = z.strictObject({
  entries: z.array(entry).min(2, 'Give at least a debit and a credit.').max(50),
  reason: words(1_000),
  case_id: words(40).optional().openapi({ description: 'The case that it answers, which then lifts.' }),
  posted_on: z.iso
    .date('Give a day as YYYY-MM-DD.')
    .optional()
    .describe('A day of an open month. The default is that of its approval.'),
})

export const rejectionBody = z.strictObject({ reason: words(1_000).optional() })

export const adjustmentQuery = z.strictObject({ status: z.enum(adjustmentStatuses).optional(), ...pageQuery })

export const adjustmentSchema = z
  .object({
    id: z.string(),
    status: z.enum(adjustmentStatuses),
    entries: z.array(z.object({ account: z.string(), direction, amount: z.string(), currency: currencyCode })),
    reason: z.string(),
    case_id: z.string().nullable(),
    posted_on: z.string().nullable(),
    journal_id: z.string().nullable(),
    created_by: creatorSchema,
    created_at: time,
    decided_by: creatorSchema,
    decided_at: time.nullable(),
  })
  .openapi('Adjustment')

export const adjustmentJson = (adjustment: Adjustment): z.output<typeof adjustmentSchema> => ({
  id: adjustment.id,
  status: adjustment.status,
  entries: entriesOf(adjustment).map(({ account, amount, currency }) => ({
    account,
    direction: amount > 0n ? 'debit' : 'credit',
    amount: formatAmount(money(amount > 0n ? amount : -amount, currency)),
    currency,
  })),
  reason: adjustment.reason,
  case_id: adjustment.caseId,
  posted_on: adjustment.postedOn,
  journal_id: adjustment.journal === null ? null : journalId(adjustment.journal),
  created_by: creatorOf(adjustment.createdBy),
  created_at: adjustment.createdAt.toISOString(),
  decided_by: adjustment.decidedBy && creatorOf(adjustment.decidedBy),
  decided_at: adjustment.decidedAt?.toISOString() ?? null,
})
