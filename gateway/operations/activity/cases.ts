import type { Database } from '../../platform/database.ts'
import { type Holder, sendersOf } from '../../records/accounts.ts'
import { lockActivityCases } from '../../records/activity.ts'
import { type Case, replaceOpenCases } from '../../records/cases.ts'
import { recordsBySequence, type TransferRecord } from '../../records/transfers/read.ts'
import { sequencesOfIds } from '../../records/transfers/store.ts'
import { type ActivityFinding, mergeFindings } from '../../screening/activity.ts'
import type { Found, Sender } from './findings.ts'

export type ActivityEvidence = {
  account_id: string
  findings: ActivityFinding[]
  /** The last transfer that had been watched when a finding was last made. */
  through_sequence: number
}

export const summaries: Record<ActivityFinding['rule'], string> = {
  many_names: 'One account was paid under many names.',
  just_under_limit: 'Sums were kept just under a limit.',
  just_under_daily_limit: 'Several days ended just under the daily limit.',
  sudden_rise: 'The sender’s volume rose suddenly.',
}

const evidenceOf = ({ evidence }: Case): ActivityEvidence => evidence as ActivityEvidence

export type SenderWithCase = Sender & { open: ActivityFinding[] }

/** Reads senders with what their cases hold, which nobody can decide until `tx` ends. */
export async function lockSenders(
  tx: Database,
  payments: { account: number }[],
  since: Date,
): Promise<Map<number, SenderWithCase>> {
  const accounts = [...(await sendersOf(tx, payments)).values()]
  const cases = await lockActivityCases(
    tx,
    accounts.map(({ id }) => id),
    since,
  )
  function withCases(account: Holder): SenderWithCase {
    const evidence = (status: Case['status']): ActivityEvidence[] =>
      cases.filter((item) => item.subject === account.id && item.status === status).map(evidenceOf)
    const decided = evidence('resolved')
    return {
      ...account,
      open: evidence('open')[0]?.findings ?? [],
      decided: decided.flatMap(({ findings }) => findings),
      decidedThrough: decided.at(-1)?.through_sequence ?? 0,
    }
  }
  return new Map(accounts.map((account) => [account.number, withCases(account)]))
}

/** Opens one case for each sender with a finding, or adds to the one that is open. */
export async function reportActivity(
  tx: Database,
  senders: Map<number, SenderWithCase>,
  found: Found[],
  throughSequence: number,
  now: Date,
): Promise<void> {
  const cases = [...new Set(found.map(([account]) => account))].map((number) => {
    const { id, open } = senders.get(number) as SenderWithCase
    const findings = mergeFindings(
      open,
      found.flatMap(([account, finding]) => (account === number ? finding : [])),
    )
    const evidence: ActivityEvidence = { account_id: id, findings, through_sequence: throughSequence }
    const summary = [...new Set(findings.map(({ rule }) => summaries[rule])), 'Nothing is held up.'].join(' ')
    return { kind: 'suspicious_activity' as const, subject: id, summary, evidence }
  })
  await replaceOpenCases(tx, cases, now)
}

export type ShownFinding = { finding: ActivityFinding; transfers: TransferRecord[] }

/** A case's findings, each with its transfers as they now stand. */
export async function readFindings(db: Database, item: Case): Promise<ShownFinding[]> {
  const { findings } = evidenceOf(item)
  const records = await recordsBySequence(
    db,
    await sequencesOfIds(
      db,
      findings.flatMap((each) => each.transfer_ids),
    ),
  )
  return findings.map((finding) => ({
    finding,
    transfers: records.filter(({ id }) => finding.transfer_ids.includes(id)).reverse(),
  }))
}
