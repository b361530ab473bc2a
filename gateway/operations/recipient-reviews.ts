// A saved recipient is screened when it is saved or changed, and again with each new list, so that a match is decided
// before the next payday.
import type { RailName } from '../../rails/index.ts'
import { accountsByNumber } from '../records/accounts.ts'
import { type Case, type NewCase, openCases, openSubjects } from '../records/cases.ts'
import { readClearances, recordClearances } from '../records/clearances.ts'
import { type Flag, flagsOn, lowerFlag, payeeOf, raiseFlags } from '../records/flags.ts'
import { hasUnscreenedRecipients, markScreened, unscreenedRecipients } from '../records/recipients.ts'
import type { Recipient } from '../records/transfers/transfer.ts'
import {
  clearancesOf,
  flagFor,
  hitsOnRecipient,
  matchEvidence,
  type ReviewEvidence,
  screenedPageSize,
} from '../saga/screenings.ts'
import type { Commit } from '../saga/step.ts'
import type { Services } from './services.ts'

/** The recipient may be changed before anyone decides, so the case keeps it as it was. An erasure removes that. */
export type RecipientEvidence = ReviewEvidence & {
  account_id: string
  recipient_id: string
  recipient?: Recipient & { rail: RailName; number: string }
}

type ScreeningServices = Pick<Services, 'db' | 'lists' | 'now' | 'settings'>

export async function recipientsAreDue({ db, lists }: ScreeningServices): Promise<boolean> {
  const current = await lists.current(db)
  return current?.examine !== undefined && hasUnscreenedRecipients(db, current.version)
}

/** Screens the next recipients, and says whether more may be left. A match flags the account, as a transfer's does. */
export async function screenRecipients({ db, lists, now, settings: { rails } }: ScreeningServices): Promise<boolean> {
  const current = await lists.current(db)
  if (!current?.examine) return false
  return db.transaction(async (tx) => {
    const due = await unscreenedRecipients(tx, current.version, screenedPageSize)
    const found = due
      .map((saved) => ({ saved, hits: hitsOnRecipient(current, saved.recipient).filter((hit) => hit.match) }))
      .filter(({ saved, hits }) => hits.length > 0 && rails.find(saved.rail))
      .map((each) => ({ ...each, payee: payeeOf(rails, each.saved) }))
    await markScreened(
      tx,
      due.map(({ id }) => id),
      current.version,
    )
    if (found.length === 0) return due.length === screenedPageSize

    const isCleared = await readClearances(
      tx,
      found.flatMap(({ hits }) => hits.map(({ clearance }) => clearance.party)),
    )
    const underReview = await openSubjects(tx, 'recipient_review')
    const standing = await flagsOn(
      tx,
      found.map(({ payee }) => payee),
    )
    const senders = await accountsByNumber(
      tx,
      found.map(({ saved }) => saved.account),
    )
    const [cases, flags]: [NewCase[], Flag[]] = [[], []]
    for (const { saved, payee, hits } of found) {
      const open = hits.filter((hit) => !isCleared(hit.clearance))
      const flag = flagFor(payee, open, current)
      // A flag that stands without an open case is a rejection, which needs no second one.
      const isFlagged = standing.some(({ raisedBy, number }) => raisedBy === saved.id && number === payee.number)
      if (!flag || isFlagged || underReview.includes(saved.id)) continue
      const evidence: RecipientEvidence = {
        reasons: ['name_match'],
        account_id: senders.find(({ number }) => number === saved.account)?.id as string,
        recipient_id: saved.id,
        recipient: { ...saved.recipient, rail: saved.rail, number: payee.number },
        ...matchEvidence(current.version, open),
      }
      const summary =
        'A saved recipient’s name resembles an entry on a sanctions list. Transfers to that account go to review.'
      cases.push({ kind: 'recipient_review', subject: saved.id, summary, evidence })
      flags.push(flag)
    }
    await openCases(tx, cases, now())
    await raiseFlags(tx, flags)
    return due.length === screenedPageSize
  })
}

/** An approval clears the matches that were shown, and lifts the flag. A rejection leaves the account flagged. */
export async function decideRecipientReview(item: Case, decision: string, { tx }: Commit): Promise<void> {
  const evidence = item.evidence as RecipientEvidence
  if (decision === 'approve') {
    await recordClearances(tx, clearancesOf(evidence), item.id)
    await lowerFlag(tx, item.subject, evidence.recipient?.number)
  }
  // It may have been changed, or a list may, while the case was open.
  await markScreened(tx, [item.subject], 0)
}
