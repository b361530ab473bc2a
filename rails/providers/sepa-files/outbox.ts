// Payments wait in the store, and leave it together in a file.
import { type Debtor, writePain001 } from '../../iso20022/pain001.ts'
import type { Payout, RailStore } from '../../rail.ts'
import { sepaCredit } from '../../rules/sepa.ts'
import { textFor } from '../../transliterate.ts'
import { fingerprintOf } from '../adapter.ts'
import { catchUp, eachOf } from './absorb.ts'
import { sentFile } from './findings.ts'
import { appendEntry, type Head, type Journal } from './journal.ts'
import { changePayment, isWaiting, messageIdOf, type Payment } from './payments.ts'

/** As many as the store lists at once. */
const filePaymentsMax = 1_000
const queuePrefix = 'queue:'

export const detailsOf = (payout: Payout): string => fingerprintOf(payout, payout.recipient.account.iban ?? '')

export const newPayment = (payout: Payout): Payment => ({
  cents: String(payout.amount.amount),
  details: detailsOf(payout),
  since: new Date().toISOString(),
})

export async function enqueue(store: RailStore, id: string, payout: Payout): Promise<Payment> {
  const { name, reference } = textFor(sepaCredit, payout.recipient.name, payout.reference)
  // The schema refuses an empty name, and the bank would reject the whole file for it.
  const order = { name: name || 'NOTPROVIDED', iban: payout.recipient.account.iban ?? '', remittance: reference }
  // The queue comes first: a payment that is stored answers `pending`, and is never submitted again.
  await store.set(queuePrefix + id, true)
  return store.update<Payment>(`payment:${id}`, (known) => known ?? { ...newPayment(payout), order })
}

/**
 * Writes one file, if it is time. `head` is read before the queue, so every earlier file's payments are marked by then,
 * and a process that has fallen behind finds its number taken.
 */
export async function writeFile(journal: Journal, head: Head, debtor: Debtor, everyMs: number): Promise<void> {
  const { outbox, store } = journal
  const queued = await store.list(queuePrefix)
  const createdAt = new Date()
  const isDue = !head.filedAt || Math.abs(createdAt.getTime() - Date.parse(head.filedAt)) >= everyMs
  if (head.doubt || !(isDue || queued.length === filePaymentsMax)) return

  const claimed = await eachOf(queued, async ({ name }) => {
    const id = name.slice(queuePrefix.length)
    const payment = await changePayment(store, id, (known) => (isWaiting(known) ? { isClaimed: true } : {}))
    if (payment && !isWaiting(payment)) await store.delete(name)
    if (!payment?.order || !isWaiting(payment)) return []
    return [{ endToEndId: id, euroCents: BigInt(payment.cents), ...payment.order }]
  })
  const payments = claimed.flat()
  if (payments.length === 0) return

  const messageId = messageIdOf(head.series, head.sequence + 1)
  const at = createdAt.toISOString()
  // A bank moves a date that is past its cut-off, or is no business day, to the next that it can keep.
  const xml = writePain001({ messageId, createdAt, executeOn: at.slice(0, 10), debtor, payments })
  await appendEntry(outbox, head.sequence + 1, { at, messageId, findings: [sentFile({ messageId, payments })] }, xml)
  await catchUp(journal, head)
}
