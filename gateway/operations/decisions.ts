import { type Case, type Decision, decisionsByKind } from '../records/cases.ts'
import type { ReviewEvidence } from '../saga/screenings.ts'
import { isBreakUnresolved, remedyOfCase } from './reconciliation/remedies.ts'

/** Only a sanctions match gives grounds to keep a sender's money from them. */
const isBlockable = ({ kind, evidence }: Case): boolean =>
  kind === 'review' &&
  (evidence as ReviewEvidence).reasons.some((reason) => reason === 'name_match' || reason === 'account_flagged')

/** The decisions that a case takes as it now stands. */
export function allowedDecisions(item: Case): Decision[] {
  const remedy = remedyOfCase(item)
  const isOpen = item.status === 'open'
  if (remedy) {
    const isUnresolved = isBreakUnresolved(item)
    const offered = {
      mend: isUnresolved && remedy.mend,
      explain: isUnresolved && remedy.mayExplain,
      acknowledge: isOpen,
    }
    return decisionsByKind.break.filter((decision) => offered[decision])
  }
  const applies = (decision: Decision): boolean =>
    decision === 'block' ? isBlockable(item) : decision !== 'keep' || 'release_proposed_by' in item.evidence
  return isOpen ? [...decisionsByKind[item.kind]].filter(applies) : []
}
