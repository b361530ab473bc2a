import { bookRules } from './book-rules.ts'
import { clientRules } from './client-rules.ts'
import { dossiersOf } from './dossier.ts'
import { officeRules } from './office-rules.ts'
import { payoutRules } from './payout-rules.ts'
import { witnessRules } from './witness-rules.ts'

/** Each rule is named for its promise. None imports anything of the product, so they cannot share its mistakes. */
export const rules = { ...clientRules, ...payoutRules, ...witnessRules, ...bookRules, ...officeRules }

/** Gives every violation as `{ rule, detail }`. The evidence must be of a run that has come to rest. */
export function check(evidence) {
  const dossiers = dossiersOf(evidence)
  return Object.entries(rules).flatMap(([rule, judge]) =>
    [...judge(evidence, dossiers)].map((detail) => ({ rule, detail })),
  )
}
