export type ScreeningDecision = 'clear' | 'review' | 'reject'

export type ScreeningReason =
  | 'no_match'
  | 'match_cleared'
  | 'name_match'
  | 'account_flagged'
  | 'monitor_flagged'
  | 'name_not_comparable'
  | 'name_too_broad'
  | 'no_list'
  | 'list_stale'
  | 'over_transfer_limit'
  | 'over_daily_limit'
  | 'country_blocked'
  | 'approved_by_operator'
  | 'rejected_by_operator'
  | 'blocked_by_operator'

export interface PartyMatch {
  party: 'sender' | 'recipient'
  list: string
  /** The match is with the name that the provider has for the recipient's account. */
  of_held_name?: true
  /** The match is with details that the sender's account was given after the transfer was accepted. */
  of_new_details?: true
  entry_id: string
  name: string
  score: number
}

/** What screening has found out about one transfer. */
export interface Findings {
  countryBlocked: boolean
  /** The highest version of any list, or null when none is loaded. */
  listVersion: number | null
  listIsStale: boolean
  namesComparable: boolean
  /** A name resembles too many entries to be compared with them all, and no operator has cleared it. */
  nameTooBroad: boolean
  /** The matches that no operator has cleared. */
  matches: PartyMatch[]
  clearedMatches: PartyMatch[]
  /** Another transfer to the recipient's account, under whatever name, had a match that nobody has approved. */
  accountFlagged: boolean
  /** The firm's own monitor asked for a review, and nobody has approved it. */
  monitorFlagged: boolean
  overTransferLimit: boolean
  overDailyLimit: boolean
}

export interface Screening {
  decision: ScreeningDecision
  reason: ScreeningReason
  listVersion: number | null
  matches: PartyMatch[]
}

/** A transfer is clear only when nothing at all speaks against it. */
export function decide(findings: Findings): Screening {
  const { listVersion, matches, clearedMatches } = findings
  if (findings.countryBlocked) return { decision: 'reject', reason: 'country_blocked', listVersion, matches }
  const [reason] = doubts(findings)
  if (reason) return { decision: 'review', reason, listVersion, matches }
  return {
    decision: 'clear',
    reason: clearedMatches.length > 0 ? 'match_cleared' : 'no_match',
    listVersion,
    matches: clearedMatches,
  }
}

/** Every reason for a person to look, the gravest first. */
export function doubts(findings: Findings): ScreeningReason[] {
  const found: [ScreeningReason, boolean][] = [
    ['no_list', findings.listVersion === null],
    ['list_stale', findings.listIsStale],
    ['name_not_comparable', !findings.namesComparable],
    ['name_match', findings.matches.length > 0],
    ['account_flagged', findings.accountFlagged],
    ['name_too_broad', findings.nameTooBroad],
    ['monitor_flagged', findings.monitorFlagged],
    ['over_transfer_limit', findings.overTransferLimit],
    ['over_daily_limit', findings.overDailyLimit],
  ]
  return found.filter(([, holds]) => holds).map(([reason]) => reason)
}
