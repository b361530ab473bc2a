import { z } from '@hono/zod-openapi'
import { type Journal, moneyJson } from '../../../ledger/index.ts'
import { currencyCode, time } from './common.ts'

export const journalSchema = z
  .object({
    id: z.string(),
    kind: z.string(),
    reverses: z.string().nullable().openapi({ description: 'For a `reversal`: the journal that it undoes.' }),
    memo: z.string().nullable(),
    posted_at: time,
    entries: z.array(
      z.object({
        account: z.string(),
        direction: z.enum(['debit', 'credit']),
        amount: z.string(),
        currency: currencyCode,
      }),
    ),
  })
  .openapi('Journal')

type JournalJson = z.output<typeof journalSchema>

export const journalId = (id: number): string => `jr_${id}`

export const journalJson = (journal: Journal): JournalJson => ({
  id: journalId(journal.id),
  kind: journal.kind,
  reverses: journal.reverses === null ? null : journalId(journal.reverses),
  memo: journal.memo,
  posted_at: journal.postedAt.toISOString(),
  entries: journal.entries.map(({ account, direction, amount }) => ({ account, direction, ...moneyJson(amount) })),
})
