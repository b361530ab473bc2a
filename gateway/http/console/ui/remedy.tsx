/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { BreakEvidence, Remedy } from '../../../operations/reconciliation/remedies.ts'
import { type Case, caseId } from '../../../records/cases.ts'
import { Card } from './blocks.tsx'
import type { Html } from './html.ts'

function placesFor({ kind, posting, account_id: accountId }: BreakEvidence): [path: string, text: string][] {
  const places: [string, string][] = kind.startsWith('bank_') ? [['/console/bank', 'Open the bank’s entries']] : []
  if (accountId) places.push([`/console/accounts/${accountId}/money`, 'Reverse it'])
  if (posting?.startsWith('trade_')) places.push(['/console/treasury', 'Reverse it'])
  return places
}

/** Links a reconciliation break to the action that resolves it. An adjustment's form is filled in from the case. */
export function RemedyCard({ item, remedy, mayAct }: { item: Case; remedy: Remedy; mayAct: boolean }): Html {
  const { advice, adjustment, mayExplain } = remedy
  const { debit = '', credit = '', amount } = adjustment ?? {}
  const evidence = item.evidence as unknown as BreakEvidence
  const proposal = new URLSearchParams({
    case_id: caseId(item),
    debit,
    credit,
    ...amount,
    posted_on: evidence.day ?? '',
  })
  const places = placesFor(evidence)
  if (adjustment || mayExplain) places.push([`/console/adjustments?${proposal}`, 'Propose an adjustment'])
  return (
    <Card title="How to end it" aside="Its figures are those of the last reconciliation">
      <form class="form" method="post" action="/console/reconciliation">
        <p>{advice}</p>
        {mayAct && (
          <div class="filters">
            {places.map(([path, text]) => (
              <a class="button quiet" href={path}>
                {text}
              </a>
            ))}
            <button type="submit" class="quiet" name="case_id" value={caseId(item)}>
              Reconcile again
            </button>
          </div>
        )}
      </form>
    </Card>
  )
}
