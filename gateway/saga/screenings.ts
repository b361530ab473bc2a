import { isDeepStrictEqual } from 'node:util'
import { moneyJson } from '../../ledger/index.ts'
import type { SenderDetails } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { type Holder, sendersOf } from '../records/accounts.ts'
import { type NewCase, openCases } from '../records/cases.ts'
import { type Clearance, readClearances, recipientKey, senderKey } from '../records/clearances.ts'
import { type Flag, flaggedAmong, flagOf, flagsOn, type Payee, payeeOf, raiseFlags } from '../records/flags.ts'
import { sentThatDay } from '../records/screenings.ts'
import { readFormerDetails } from '../records/sender-details.ts'
import type { Recipient, Transfer } from '../records/transfers/transfer.ts'
import {
  decide,
  doubts,
  type Findings,
  type PartyMatch,
  type Screening,
  type ScreeningReason,
} from '../screening/decide.ts'
import { isComparable, type Query } from '../screening/matching/index.ts'
import { type Lists, type ListsInForce, staleLists } from './lists.ts'
import type { Settings } from './settings.ts'

interface Screened {
  transfer: Transfer
  sender: Holder
  findings: Findings
  screening: Screening
  /** What approving the transfer would clear. */
  open: Hit[]
  /** Set if its recipient has a match, which then holds every transfer to that account. */
  flag: Flag | undefined
}

/** Something that an operator can clear. A hit with no match means that the name could not be compared with every entry. */
export type Hit = { match: PartyMatch | undefined; clearance: Clearance }

/** What a review's case stores. It has no party's name, and an erasure removes `matches` and `clears`. */
export type ReviewEvidence = {
  reasons: ScreeningReason[]
  list_version: number | null
  matches?: PartyMatch[]
  clears?: { party: string; entry_id: string }[]
}

const summaries: Partial<Record<ScreeningReason, string>> = {
  no_list: 'No sanctions list is loaded. Import one, then approve.',
  list_stale: 'A sanctions list is out of date or missing. Refresh it, then approve.',
  name_too_broad: 'A name is made of words so common on the lists that it cannot be compared with them all.',
  name_not_comparable: 'A name cannot be compared with the list. Ask for its Latin spelling, or check it yourself.',
  name_match: 'A name resembles an entry on a sanctions list.',
  account_flagged:
    'Another transfer to this account resembled an entry on a sanctions list, and has not been approved.',
  monitor_flagged: 'Your monitoring system asked for a review.',
  over_transfer_limit: 'The transfer is over the account’s limit for one transfer.',
  over_daily_limit: 'The transfer takes the account over its limit for one day.',
}

/** A name of many common words takes a millisecond or two, so names are screened in pages between database calls. */
export const screenedPageSize = 200

/** Decides on each transfer's sender, recipient, countries and limits. */
export async function screenCohort(
  tx: Database,
  lists: Lists,
  settings: Settings,
  cohort: Transfer[],
  now: Date,
): Promise<Screened[]> {
  if (cohort.length === 0) return []
  const current = await lists.current(tx)
  const listIsStale = current !== undefined && staleLists(current.summaries, settings, now).length > 0
  const senders = await sendersOf(tx, cohort)
  const senderOf = (transfer: Transfer): Holder => senders.get(transfer.account) as Holder

  const formerOf = await readFormerDetails(tx, cohort, senders)
  const payees = cohort.map((transfer) => payeeOf(settings.rails, transfer))
  const hits: Hit[][] = []
  const stored: Flag[] = []
  for (let start = 0; start < cohort.length; start += screenedPageSize) {
    const page = cohort.slice(start, start + screenedPageSize)
    for (const transfer of page)
      hits.push([
        ...hitsOnSenderOf(current, senderOf(transfer), formerOf(transfer)),
        ...hitsOnRecipient(current, transfer.recipient),
      ])
    stored.push(...(await flagsOn(tx, payees.slice(start, start + screenedPageSize))))
  }
  const isCleared = await readClearances(
    tx,
    hits.flat().map((hit) => hit.clearance.party),
  )
  const opens = hits.map((all) => all.filter((hit) => !isCleared(hit.clearance)))
  const raised = payees.map((payee, index) => flagFor(payee, opens[index] as Hit[], current))
  const unmatched = payees.filter((_, index) => !raised[index])
  const flagged = await flaggedAmong(tx, unmatched, [...stored, ...raised.flatMap((flag) => flag ?? [])])
  const sent = await sentThatDay(
    tx,
    cohort.filter((transfer) => senderOf(transfer).perDayMax !== null),
  )
  const blocked = new Set(settings.blockedCountries)

  return cohort.map((transfer, index) => {
    const { recipient, send, sequence, progress } = transfer
    const sender = senderOf(transfer)
    const all = hits[index] as Hit[]
    const open = opens[index] as Hit[]
    const exceeds = (amount: bigint, limit: bigint | null): boolean =>
      limit !== null && amount > limit && !progress.limitsWaived
    const former = formerOf(transfer)
    const countries = [sender, sender.details.address, former, former?.address, recipient, recipient.address].map(
      (place) => place?.country,
    )
    const findings: Findings = {
      countryBlocked: countries.some((country) => country && blocked.has(country)),
      listVersion: current?.examine ? current.version : null,
      listIsStale,
      namesComparable: isComparable(sender.name) && isComparable(recipient.name) && !open.some(isOfScript),
      nameTooBroad: open.some((hit) => !hit.match && !isOfScript(hit)),
      matches: matchesOf(open),
      clearedMatches: matchesOf(all.filter((hit) => !open.includes(hit))),
      accountFlagged: flagged.has(transfer.id),
      monitorFlagged: progress.monitor === 'review',
      overTransferLimit: exceeds(send.amount, sender.perTransferMax),
      overDailyLimit: exceeds(sent.get(sequence) ?? 0n, sender.perDayMax),
    }
    return { transfer, sender, findings, screening: decide(findings), open, flag: raised[index] }
  })
}

/**
 * A match on the sandbox's sample list flags the account for that sender only, because everyone tries the same few
 * numbers.
 */
export function flagFor(payee: Payee, open: Hit[], lists: ListsInForce | undefined): Flag | undefined {
  const matches = matchesOf(open).filter(({ party }) => party === 'recipient')
  const sample = lists?.summaries.find(({ source }) => source === 'sample')?.list
  return matches.length > 0
    ? flagOf(
        payee,
        matches.every(({ list }) => list === sample),
      )
    : undefined
}

const otherScript = 'script'
const isOfScript = ({ clearance }: Hit): boolean => clearance.entryId === otherScript

const matchesOf = (hits: Hit[]): PartyMatch[] => hits.flatMap((hit) => hit.match ?? [])

/** The transfer carries the name that it was accepted with, and its account may have another since. Both are screened. */
function hitsOnSenderOf(lists: ListsInForce | undefined, holder: Holder, former: SenderDetails | undefined): Hit[] {
  const hits = hitsOnSender(lists, holder)
  if (!former) return hits
  const asSent = { ...holder, ...former, birthDate: former.birthDate ?? null }
  const ofFormer = hitsOnSender(lists, asSent)
  const isNew = ({ clearance }: Hit): boolean => !ofFormer.some((hit) => isDeepStrictEqual(hit.clearance, clearance))
  return ofFormer.concat(
    hits
      .filter(isNew)
      .map(({ match, clearance }) => ({ match: match && { ...match, of_new_details: true }, clearance })),
  )
}

export function hitsOnSender(lists: ListsInForce | undefined, sender: Holder): Hit[] {
  const { name, type, birthDate, country } = sender
  const query = { name, type: type ?? undefined, birthDate: birthDate ?? undefined, country }
  return hitsOn(lists, 'sender', query, () => senderKey(sender))
}

export function hitsOnRecipient(lists: ListsInForce | undefined, recipient: Recipient): Hit[] {
  const hits = hitsOn(lists, 'recipient', recipient, () => recipientKey(recipient))
  const { heldName, account, country } = recipient
  if (!heldName) return hits
  // The provider's name for the account may be someone else's, so the type and birth date that the sender gave are left
  // out.
  const asHeld = { name: heldName, account, country }
  // The provider cannot be asked for a Latin spelling, so an operator clears such a name as they would a match.
  if (!isComparable(heldName))
    return [...hits, { match: undefined, clearance: { party: recipientKey(asHeld), entryId: otherScript } }]
  const ofHeldName = hitsOn(lists, 'recipient', asHeld, () => recipientKey(asHeld))
  return hits.concat(
    ofHeldName.map(({ match, clearance }) => ({ match: match && { ...match, of_held_name: true }, clearance })),
  )
}

function hitsOn(lists: ListsInForce | undefined, party: PartyMatch['party'], query: Query, keyOf: () => string): Hit[] {
  const found = lists?.examine?.(query)
  if (!found) return []
  const hits = found.matches.map(
    ({ list, entryId, name, score }): Hit => ({
      match: { party, list, entry_id: entryId, name, score },
      // Stored clearances name OFAC's entries by their number alone.
      clearance: { party: keyOf(), entryId: list === 'ofac' ? entryId : `${list}:${entryId}` },
    }),
  )
  return found.isComplete ? hits : [...hits, { match: undefined, clearance: { party: keyOf(), entryId: '*' } }]
}

export const matchEvidence = (listVersion: number | null, hits: Hit[]): Omit<ReviewEvidence, 'reasons'> => ({
  list_version: listVersion,
  matches: matchesOf(hits),
  clears: hits.map(({ clearance }) => ({ party: clearance.party, entry_id: clearance.entryId })),
})

export const clearancesOf = ({ clears = [] }: ReviewEvidence): Clearance[] =>
  clears.map(({ party, entry_id }) => ({ party, entryId: entry_id }))

export async function openReviews(tx: Database, screened: Screened[], now: Date): Promise<void> {
  await openCases(tx, screened.map(reviewCase), now)
  await raiseFlags(
    tx,
    screened.flatMap(({ flag }) => flag ?? []),
  )
}

function reviewCase({ transfer, sender, findings, open }: Screened): NewCase {
  const reasons = doubts(findings)
  return {
    kind: 'review',
    transferId: transfer.id,
    summary: reasons.map((reason) => summaries[reason]).join(' '),
    evidence: {
      reasons,
      account_id: sender.id,
      send: moneyJson(transfer.send),
      ...matchEvidence(findings.listVersion, open),
    },
  }
}
