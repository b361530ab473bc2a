import { moneyJson } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { type Account, accountsByNumber } from '../records/accounts.ts'
import type { NewCase } from '../records/cases.ts'
import { type Clearance, readClearances, recipientKey, senderKey } from '../records/clearances.ts'
import type { List, Lists } from '../records/sanctions-lists.ts'
import { sentThatDay } from '../records/screenings.ts'
import type { Recipient, Transfer } from '../records/transfers/transfer.ts'
import {
  decide,
  doubts,
  type Findings,
  type PartyMatch,
  type Screening,
  type ScreeningReason,
} from '../screening/decide.ts'
import { isComparable, type Match } from '../screening/matching/index.ts'
import type { Policy } from './settings.ts'

export interface Screened {
  transfer: Transfer
  sender: Account
  findings: Findings
  screening: Screening
  /** What approving the transfer would clear. */
  clearances: Clearance[]
}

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
  lists: Lists,
  settings: Policy,
  cohort: Transfer[],
): Promise<Screened[]> {
  if (cohort.length === 0) return []
  const list = await lists.current(tx)
  const numbers = [...new Set(cohort.map((transfer) => transfer.account))]
  const rows = await accountsByNumber(tx, numbers)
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
      limit !== null && amount > limit && !progress.limitsWaived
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
