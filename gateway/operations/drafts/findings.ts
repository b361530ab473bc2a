import type { Money } from '../../../ledger/index.ts'
import type { Finding } from '../../payroll/table.ts'
import { namesOnLines } from '../../records/draft-rows.ts'
import { type Draft, isOpen } from '../../records/drafts.ts'
import type { Services } from '../services.ts'
import { preflightOf } from './approve.ts'

/** A stored finding names nobody, so that it can outlive an erasure. The name is looked up when it is shown. */
export type NamedFinding = Finding & { name: string | null }

export interface NamedFindings {
  errors: NamedFinding[]
  /** The preflight's warnings, and then the stored ones. */
  warnings: NamedFinding[]
  /** What the account would have left. Undefined unless the draft is open. */
  balanceAfter: Money | undefined
}

export async function findingsOf(
  services: Pick<Services, 'db' | 'chart' | 'now' | 'settings'>,
  draft: Draft,
): Promise<NamedFindings> {
  const preflight = isOpen(draft) ? await preflightOf(services, draft) : undefined
  const lines = draft.errors.concat(draft.warnings).flatMap(({ line }) => line ?? [])
  const names = { ...draft.otherNames, ...(await namesOnLines(services.db, draft.number, lines)) }
  const named = (finding: Finding): NamedFinding => ({ ...finding, name: names[finding.line ?? -1] || null })
  return {
    errors: draft.errors.map(named),
    warnings: (preflight?.warnings ?? []).concat(draft.warnings).map(named),
    balanceAfter: preflight?.balanceAfter,
  }
}
