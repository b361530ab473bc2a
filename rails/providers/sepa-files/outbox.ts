// Writes the journal's entries that are ours: a file of payments, or the closing of a key that is in none.
import { writePain001 } from '../../iso20022/pain001.ts'
import type { Payout } from '../../rail.ts'
import { sepaCredit } from '../../rules/sepa.ts'
import { spellFor } from '../../transliterate.ts'
import { fingerprintOf } from '../adapter.ts'
import { sentFile } from './findings.ts'
import { appendEntry, type Head, type Journal } from './journal.ts'
import { type FileSettings, partiesOf } from './parties.ts'
import { endToEndIdOf, messageIdOf } from './payments.ts'

export const detailsOf = (payout: Payout): string => fingerprintOf(payout, payout.recipient.account.iban ?? '')

export function idOf({ key }: Payout): string {
  const id = endToEndIdOf(key)
  if (!id) throw new TypeError('The key is not one of the gateway’s, and fits no EndToEndId.')
  return id
}

/**
 * Gives false if the journal has moved on from `head`. So of two processes that have both found a payment in no file,
 * only one puts it in one.
 */
export function appendFile(
  { outbox }: Journal,
  head: Head,
  settings: FileSettings,
  payouts: Payout[],
): Promise<boolean> {
  const payments = payouts.map((payout) => ({
    endToEndId: idOf(payout),
    euroCents: payout.amount.amount,
    remittance: spellFor(sepaCredit, payout.reference ?? '', 'reference'),
    ...partiesOf(payout, settings),
  }))
  const messageId = messageIdOf(head.series, head.sequence + 1)
  const createdAt = new Date()
  const at = createdAt.toISOString()
  // A bank moves a date that is past its cut-off, or is no business day, to the next that it can keep.
  const xml = writePain001({ messageId, createdAt, executeOn: at.slice(0, 10), debtor: settings.debtor, payments })
  return appendEntry(outbox, head.sequence + 1, { at, messageId, findings: [sentFile({ messageId, payments })] }, xml)
}

/** As `appendFile`. No file can take the payment afterwards, even from a restored database. */
export function appendRecall({ outbox }: Journal, head: Head, payout: Payout): Promise<boolean> {
  const recalled = {
    kind: 'recalled',
    id: idOf(payout),
    cents: String(payout.amount.amount),
    details: detailsOf(payout),
  } as const
  return appendEntry(outbox, head.sequence + 1, { at: new Date().toISOString(), findings: [recalled] })
}
