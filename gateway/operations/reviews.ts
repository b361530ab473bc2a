import type { Database } from '../platform/database.ts'
import { notFound, Problem } from '../platform/problem.ts'
import { type Account, accountsByNumber, findAccount, type PartyType } from '../records/accounts.ts'
import { type Case, type CaseKind, findCase } from '../records/cases.ts'
import { flagsAgainst, flagsOn, payeeOf } from '../records/flags.ts'
import { findEntries, versionsAt } from '../records/sanctions-lists.ts'
import { readFormerDetails } from '../records/sender-details.ts'
import { recordsBySequence, type TransferRecord } from '../records/transfers/read.ts'
import { sequencesOfIds } from '../records/transfers/store.ts'
import type { Recipient } from '../records/transfers/transfer.ts'
import type { ReviewEvidence } from '../saga/screenings.ts'
import type { PartyMatch, ScreeningReason } from '../screening/decide.ts'
import type { ListEntry } from '../screening/matching/entry.ts'
import { pairWords, type WordPair } from '../screening/matching/explain.ts'
import { type Resolution, resolveCase } from './cases.ts'
import type { RecipientEvidence } from './recipient-reviews.ts'
import type { Services } from './services.ts'

export const reviewKinds: CaseKind[] = ['review', 'holder_review', 'recipient_review']

export type Party = Pick<Recipient, 'name' | 'country'> & { type?: PartyType | null; birthDate?: string | null }

/** A case with both sides looked up: the parties as they were screened, and the entries as they were listed. */
export interface Review {
  item: Case
  reasons: ScreeningReason[]
  /** The version of each list that the parties were screened against. */
  versions: Record<string, number>
  sender: Account
  /** The sender as the transfer names them. The account may say otherwise by now. */
  senderAsSent: Party
  /** Undefined for a review of an account holder, and once a saved recipient has been erased. */
  recipient: Recipient | undefined
  /** Undefined for a review of an account holder or of a saved recipient. */
  transfer: TransferRecord | undefined
  /** The other transfers and saved recipients with the recipient's account, whose matches nobody has approved. */
  flaggedBy: string[]
  matches: (PartyMatch & { entry: ListEntry; words: WordPair[]; screened: Party })[]
}

const evidenceOf = (item: Case): ReviewEvidence => item.evidence as ReviewEvidence

const matchesOf = (item: Case): PartyMatch[] => evidenceOf(item).matches ?? []

export async function readReviews(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  items: Case[],
): Promise<Review[]> {
  const ids = items.flatMap(({ transferId }) => transferId ?? [])
  const transfers = ids.length === 0 ? [] : await recordsBySequence(db, await sequencesOfIds(db, ids))
  const senders = await accountsByNumber(
    db,
    transfers.map(({ account }) => account),
  )
  const versionsBy = new Map<number | null, Record<string, number>>()
  for (const version of new Set(items.map((item) => evidenceOf(item).list_version))) {
    versionsBy.set(version, await versionsAt(db, version))
  }
  const versionsOf = (item: Case): Record<string, number> => versionsBy.get(evidenceOf(item).list_version) ?? {}

  const wanted = items.flatMap((item) =>
    matchesOf(item).map(({ list, entry_id: id }) => ({ version: versionsOf(item)[list] ?? 0, id })),
  )
  const entries = new Map<string, ListEntry>()
  for (const version of new Set(wanted.map((each) => each.version))) {
    const entryIds = wanted.flatMap((each) => (each.version === version ? each.id : []))
    for (const entry of await findEntries(db, version, entryIds)) entries.set(`${version} ${entry.id}`, entry)
  }

  const flags = await flagsOn(
    db,
    transfers.map((transfer) => payeeOf(settings.rails, transfer)),
  )
  const formerOf = await readFormerDetails(db, transfers, new Map(senders.map((each) => [each.number, each])))
  const reviews: Review[] = []
  for (const item of items) {
    const transfer = transfers.find(({ id }) => id === item.transferId)
    const sender = (
      transfer
        ? senders.find(({ number }) => number === transfer.account)
        : await findAccount(db, item.evidence.account_id as string)
    ) as Account
    const senderAsSent = (transfer && formerOf(transfer)) ?? sender
    const recipient = transfer?.recipient ?? (item.evidence as RecipientEvidence).recipient
    function screenedIn(match: PartyMatch): Party {
      if (match.party === 'sender' || !recipient) return match.of_new_details ? sender : senderAsSent
      return match.of_held_name && recipient.heldName
        ? { name: recipient.heldName, country: recipient.country }
        : recipient
    }
    const versions = versionsOf(item)
    const matches = matchesOf(item).map((match) => {
      const entry = entries.get(`${versions[match.list]} ${match.entry_id}`) as ListEntry
      const screened = screenedIn(match)
      return { ...match, entry, screened, words: pairWords(screened.name, match.name, entry) }
    })
    const flaggedBy = transfer
      ? flagsAgainst(payeeOf(settings.rails, transfer), flags).map(({ raisedBy }) => raisedBy)
      : []
    reviews.push({
      flaggedBy,
      item,
      reasons: evidenceOf(item).reasons,
      versions,
      sender,
      senderAsSent,
      recipient,
      transfer,
      matches,
    })
  }
  return reviews
}

export async function findReviewCase(db: Database, id: string): Promise<Case> {
  const item = await findCase(db, id)
  if (!item || !reviewKinds.includes(item.kind)) throw notFound('review')
  return item
}

interface ReviewOutcome {
  id: string
  note?: string
  refusal?: Problem
}

/** Each review is decided in a commit of its own, so one that is refused does not hold up the rest. */
export async function decideReviews(
  services: Parameters<typeof resolveCase>[0],
  ids: string[],
  resolution: Resolution,
): Promise<ReviewOutcome[]> {
  const outcomes: ReviewOutcome[] = []
  for (const id of new Set(ids)) {
    try {
      const { decisions } = await resolveCase(services, await findReviewCase(services.db, id), resolution)
      outcomes.push({ id, note: decisions.at(-1)?.note })
    } catch (error) {
      if (!(error instanceof Problem)) throw error
      outcomes.push({ id, refusal: error })
    }
  }
  return outcomes
}
