import { z } from '@hono/zod-openapi'
import { allowedDecisions } from '../../operations/decisions.ts'
import { remedyOfCase } from '../../operations/reconciliation/remedies.ts'
import { type Case, type CaseKind, caseId, decisionsByKind } from '../../records/cases.ts'
import { time, words } from './common.ts'

export const caseKind = z.enum(Object.keys(decisionsByKind) as CaseKind[])
export const caseStatus = z.enum(['open', 'resolved'])
const decision = z.enum([...new Set(Object.values(decisionsByKind).flat())])

export const resolutionBody = z.strictObject({
  decision,
  reason: words(1_000).openapi({ description: 'For `refund` and `paid`, quote the provider’s confirmation.' }),
  receipt: words(100)
    .optional()
    .openapi({ description: 'Required with `paid`: the provider’s receipt, which the sender is shown.' }),
})

export const caseSchema = z
  .object({
    id: z.string(),
    kind: caseKind,
    status: caseStatus,
    transfer_id: z.string().nullable(),
    summary: z.string(),
    evidence: z.record(z.string(), z.unknown()),
    allowed_decisions: z.array(decision),
    advice: z.string().nullable().describe('For a break: how it can be ended.'),
    decisions: z.array(
      z.object({
        decision: z.string(),
        reason: z.string(),
        by: z.string(),
        at: time,
        note: z
          .string()
          .optional()
          .describe('Given where the decision did less than its name says, as when a review’s transfer had ended.'),
      }),
    ),
    created_at: time,
    resolved_at: time.nullable(),
  })
  .openapi('Case')

type CaseJson = z.output<typeof caseSchema>

export const caseJson = (item: Case): CaseJson => ({
  id: caseId(item),
  kind: item.kind,
  status: item.status,
  transfer_id: item.transferId,
  summary: item.summary,
  evidence: item.evidence,
  allowed_decisions: allowedDecisions(item),
  advice: remedyOfCase(item)?.advice ?? null,
  decisions: item.decisions,
  created_at: item.createdAt.toISOString(),
  resolved_at: item.resolvedAt?.toISOString() ?? null,
})
