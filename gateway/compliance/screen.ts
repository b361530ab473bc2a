import { eq, sql } from 'drizzle-orm'
import { anyOf, moneyJson, unnest } from '../../ledger/index.ts'
import type { Account } from '../accounts/accounts.ts'
import { accounts } from '../accounts/schema.ts'
import type { NewCase } from '../cases/cases.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import type { Recipient, Transfer } from '../transfers/transfer.ts'
import { type Clearance, readClearances, recipientKey, senderKey } from './clearances.ts'
import { decide, doubts, type Findings, type Screening } from './decide.ts'
import { sentThatDay } from './limits.ts'
import type { List } from './lists.ts'
import { isComparable, type Match } from './matching/index.ts'
import { type PartyMatch, type ScreeningReason, screenings } from './schema.ts'

export interface Screened {
  transfer: Transfer
  sender: Account
  findings: Findings
  screening: Screening
  /** What approving the transfer would clear. */
  clearances: Clearance[]
}

export type ScreeningRecord = typeof screenings.$inferSelect

type Hit = { match: PartyMatch; clearance: Clearance }

const summaries: Partial<Record<ScreeningReason, string>> = {
  no_list: 'No sanctions list is loaded. Import one, then approve.',
  name_not_comparable: 'A name cannot be compared with the list. Ask for its Latin spelling.',
  name_match: 'A name resembles an entry on the sanctions list.',
  over_transfer_limit: 'The transfer is over the account’s limit for one transfer.',
  over_daily_limit: 'The transfer takes the account over its limit for one day.',
}

/** Decides on each transfer's sender, recipient, countries and limits. */
export async function screenCohort(
  tx: Database,
  { lists, settings }: Gateway,
  cohort: Transfer[],
): Promise<Screened[]> {
  if (cohort.length === 0) return []
  const list = await lists.current(tx)
  const numbers = [...new Set(cohort.map((transfer) => transfer.account))]
  const rows = await tx
    .select()
    .from(accounts)
    .where(sql`${accounts.number} = ${anyOf(numbers, 'int')}`)
  const senders = new Map(rows.map((account) => [account.number, account]))
  const senderOf = (transfer: Transfer): Account => senders.get(transfer.account) as Account

  const senderHits = new Map(rows.map((sender) => [sender.number, hitsOnSender(list, sender)]))
  const hits = cohort.map(({ account, recipient }) =>
    (senderHits.get(account) as Hit[]).concat(hitsOnRecipient(list, recipient)),
  )
  const isCleared = await readClearances(
    tx,
    hits.flat().map((hit) => hit.clearance.party),
  )
  const sent = await sentThatDay(
    tx,
    cohort.filter((transfer) => senderOf(transfer).perDayMax !== null),
  )
  const blocked = new Set(settings.blockedCountries)

  return cohort.map((transfer, index) => {
    const { recipient, send, sequence, progress } = transfer
    const sender = senderOf(transfer)
    const all = hits[index] as Hit[]
    const open = all.filter((hit) => !isCleared(hit.clearance))
    const exceeds = (amount: bigint, limit: bigint | null): boolean =>
      limit !== null && amount > limit && !progress.remarks.limitsWaived
    const findings: Findings = {
      countryBlocked: blocked.has(sender.country) || blocked.has(recipient.country),
      listVersion: list?.version ?? null,
      namesComparable: isComparable(sender.name) && isComparable(recipient.name),
      matches: open.map((hit) => hit.match),
      clearedMatches: all.filter((hit) => !open.includes(hit)).map((hit) => hit.match),
      overTransferLimit: exceeds(send.amount, sender.perTransferMax),
      overDailyLimit: exceeds(sent.get(sequence) ?? 0n, sender.perDayMax),
    }
    return { transfer, sender, findings, screening: decide(findings), clearances: open.map((hit) => hit.clearance) }
  })
}

function hitsOnSender(list: List | undefined, sender: Account): Hit[] {
  const party = { name: sender.name, type: sender.type ?? undefined, birthDate: sender.birthDate ?? undefined }
  return list?.search(party).map((match) => hitOf('sender', senderKey(sender), match)) ?? []
}

const hitsOnRecipient = (list: List | undefined, recipient: Recipient): Hit[] =>
  list?.search(recipient).map((match) => hitOf('recipient', recipientKey(recipient), match)) ?? []

const hitOf = (party: PartyMatch['party'], key: string, { entryId, name, score }: Match): Hit => ({
  match: { party, entry_id: entryId, name, score },
  clearance: { party: key, entryId },
})

export async function recordScreenings(
  tx: Database,
  decided: Pick<Screened, 'transfer' | 'screening'>[],
  at: Date,
): Promise<void> {
  if (decided.length === 0) return
  await tx.execute(sql`
    insert into gateway.screening (at, sequence, version, list_version, decision, reason, matches)
    select ${at.toISOString()}, sequence, version, list_version, decision, reason, matches::jsonb
    from ${unnest('decided', decided, {
      sequence: ['bigint', ({ transfer }) => transfer.sequence],
      version: ['int', ({ transfer }) => transfer.progress.version],
      list_version: ['int', ({ screening }) => screening.listVersion],
      decision: ['text', ({ screening }) => screening.decision],
      reason: ['text', ({ screening }) => screening.reason],
      matches: ['text', ({ screening }) => (screening.matches.length > 0 ? JSON.stringify(screening.matches) : null)],
    })}`)
}

/** Every decision on a transfer, oldest first. */
export const screeningsOf = (db: Database, sequence: number): Promise<ScreeningRecord[]> =>
  db.select().from(screenings).where(eq(screenings.sequence, sequence)).orderBy(screenings.version)

export function reviewCase({ transfer, sender, findings, clearances }: Screened): NewCase {
  const reasons = doubts(findings)
  const { name, birthDate = null, country } = transfer.recipient
  return {
    kind: 'review',
    transferId: transfer.id,
    summary: reasons.map((reason) => summaries[reason]).join(' '),
    evidence: {
      reasons,
      list_version: findings.listVersion,
      matches: findings.matches,
      sender: { account_id: sender.id, name: sender.name, birth_date: sender.birthDate, country: sender.country },
      recipient: { name, birth_date: birthDate, country },
      send: moneyJson(transfer.send),
      clears: clearances.map(({ party, entryId }) => ({ party, entry_id: entryId })),
    },
  }
}
