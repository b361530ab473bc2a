// Brings the store up to date with the journal, an entry at a time. At any point the process may die, or another may be
// applying the same entry.

import pLimit from 'p-limit'
import { dayMs } from '../../calendar.ts'
import type { RailStore } from '../../rail.ts'
import { type LoggedLine, writeLines } from '../statement-log.ts'
import { type Alert, euros, type Finding, type ReportedStatus } from './findings.ts'
import {
  changeHead,
  type Head,
  handOver,
  inDoubt,
  type Journal,
  type JournalRecord,
  outgoingOf,
  readEntry,
} from './journal.ts'
import { changePayment, chargeOn, getPayment, keyOf, type Payment, type SentFile } from './payments.ts'

/** The payments that an entry changed and the alerts that it raised, kept until the gateway has committed them. */
export interface Notification {
  ids: string[]
  alerts: Alert[]
}

interface Reading {
  store: RailStore
  entry: JournalRecord
  position: number
  touched: Set<string>
  alerts: Map<string, string>
  /** A file of ours that the bank knows and the journal does not. */
  unknownFile?: string
}

type Found<Kind> = Extract<Finding, { kind: Kind }>

const reportKeepMs = 90 * dayMs
const storeConcurrency = 8

export const eachOf = <Item, Result>(items: Iterable<Item>, work: (item: Item) => Promise<Result>): Promise<Result[]> =>
  pLimit(storeConcurrency).map(items, work)

export async function catchUp({ outbox, store }: Journal, from: Head): Promise<Head> {
  let head = from
  for (;;) {
    const { stamp, sequence, position, doubt } = head
    const entry = await readEntry(outbox, sequence + 1)
    if (!entry) return head
    const { at, messageId } = entry
    // While the journal is in doubt, it may be a copy from just before this file was handed over, so a person must send
    // it.
    const heldAt = doubt && (await outgoingOf(outbox, sequence + 1))
    if (heldAt) {
      const summary = `File ${messageId} may never have reached the bank. If the bank does not have it, send it ${heldAt}.`
      entry.findings.push({ kind: 'alert', subject: `file ${messageId}`, summary })
    }
    const unknownFile = await applyEntry(store, entry, position + 1)
    if (messageId && !doubt) await handOver(outbox, sequence + 1, messageId)
    const moved = {
      sequence: sequence + 1,
      position: position + 1,
      ...(messageId && { filedAt: at }),
      ...(unknownFile && !doubt && inDoubt(`The bank speaks of file ${unknownFile}, which Causeway has no record of`)),
    }
    head = await changeHead(store, (now) => (now.stamp === stamp && now.position === position ? moved : {}))
  }
}

async function applyEntry(store: RailStore, entry: JournalRecord, position: number): Promise<string | undefined> {
  const reading: Reading = { store, entry, position, touched: new Set(), alerts: new Map() }
  const all = <Kind extends Finding['kind']>(kind: Kind): Found<Kind>[] =>
    entry.findings.filter((finding): finding is Found<Kind> => finding.kind === kind)

  for (const finding of all('sent')) await noteSent(reading, finding)
  for (const finding of all('recalled')) await noteRecalled(reading, finding)
  for (const finding of all('status')) await noteStatus(reading, finding)
  const returnedIds = new Set(all('return').map(({ id }) => id))
  await eachOf(all('debit'), (finding) => noteDebit(reading, finding, returnedIds.has(finding.id)))
  for (const finding of all('block_debit')) await noteBlockDebit(reading, finding)
  await eachOf(all('return'), (finding) => noteReturn(reading, finding))
  for (const balance of all('balance')) {
    await store.update<Found<'balance'>>('balance', (known) => (known && isLater(known, balance) ? known : balance))
  }

  const ids = [...reading.touched].sort()
  const lines = await eachOf(ids, async (id) => linesOf(id, (await getPayment(store, id)) as Payment, reading))
  await writeLines(store, position, lines.flat())
  const alerts = [...[...reading.alerts].map(([subject, summary]) => ({ subject, summary })), ...all('alert')]
  if (ids.length + alerts.length > 0) await store.set(`news:${position}`, { ids, alerts } satisfies Notification)
  // A report on an unknown file is not marked as read, so that it counts if it is put in the inbox again once that file
  // is known.
  if (entry.digest && !reading.unknownFile) await store.set(`report:${entry.digest}`, true, { keepMs: reportKeepMs })
  return reading.unknownFile
}

function linesOf(id: string, payment: Payment, { position, entry: { at } }: Reading): LoggedLine[] {
  const { cents, paid, returned } = payment
  const lines: LoggedLine[] = []
  const line = { key: keyOf(id), at }
  if (paid?.position === position) lines.push({ ...line, kind: 'paid', amount: cents, receipt: paid.receipt })
  if (returned?.position === position) {
    const { receipt, code, nativeCode } = returned
    const charge = chargeOn(payment) > 0n ? String(chargeOn(payment)) : undefined
    lines.push({ ...line, kind: 'returned', amount: returned.cents, receipt, code, nativeCode, charge })
  }
  return lines
}

async function change(reading: Reading, id: string, update: (payment: Payment) => Partial<Payment>) {
  const payment = await changePayment(reading.store, id, update)
  if (payment?.paid || payment?.refusal) reading.touched.add(id)
  return payment
}

async function noteSent({ store, entry, alerts }: Reading, { messageId, payments }: Found<'sent'>): Promise<void> {
  await store.update<SentFile>(`file:${messageId}`, (file) => file ?? { ids: payments.map(({ id }) => id) })
  await eachOf(payments, async ({ id, cents, details }) => {
    // The bank acts on the file, so this replaces whatever was recorded for a payment that was in no file.
    const payment = await store.update<Payment>(`payment:${id}`, (known) =>
      known?.messageId
        ? { ...known, cents, details }
        : { since: entry.at, messageId, cents, details, paid: known?.paid },
    )
    if (payment.messageId === messageId) return
    alerts.set(`twice ${id}`, `Payment ${id} is in two files, ${payment.messageId} and ${messageId}. Ask the bank.`)
  })
}

async function noteRecalled({ store, entry }: Reading, { id, cents, details }: Found<'recalled'>): Promise<void> {
  const recalled: Payment = { since: entry.at, cents, details, refusal: { kind: 'recalled' } }
  await store.update<Payment>(`payment:${id}`, (known) => (known?.messageId || known?.paid ? known : recalled))
}

async function fileOf(reading: Reading, messageId: string): Promise<SentFile | undefined> {
  const file = await reading.store.get<SentFile>(`file:${messageId}`)
  if (!file) reading.unknownFile = messageId
  return file
}

async function noteStatus(reading: Reading, finding: Found<'status'>): Promise<void> {
  const { messageId, listed, others } = finding
  const file = await fileOf(reading, messageId)
  if (!file) return
  await eachOf(file.ids, async (id) => {
    const reported = listed[id] ?? others
    if (reported) await applyStatus(reading, id, reported, finding, file)
  })
  if (
    [others, ...Object.values(listed)].some((reported) => reported?.kind === 'accepted' || reported?.kind === 'paid')
  ) {
    await reading.store.set(`file:${messageId}`, { ...file, isAccepted: true })
  }
}

async function applyStatus(
  reading: Reading,
  id: string,
  reported: ReportedStatus,
  report: Found<'status'>,
  file: SentFile,
) {
  const { alerts, position, entry } = reading
  const { messageId, toldAtMs: atMs = Date.parse(entry.at) } = report
  const unclear = (what: string): unknown =>
    alerts.set(`file ${messageId}`, `${what} Nobody is refunded, and nothing is sent again. Ask the bank what it paid.`)

  if (reported.kind === 'duplicate') {
    unclear(`The bank rejected file ${messageId}, or part of it, as a duplicate. That says nothing of the original.`)
  } else if (reported.kind === 'paid') {
    const paid = { receipt: reported.receipt ? `${reported.receipt}/${id.slice(0, 8)}` : id, position }
    await change(reading, id, (payment) => (payment.paid || payment.refusal ? {} : { paid }))
  } else if (reported.kind === 'refused') {
    const { refusal, level } = reported
    const nativeCode = refusal.kind === 'recalled' ? 'DS02' : refusal.nativeCode
    // A rejection after an acceptance may be the bank's own code for a duplicate file, so it refunds nobody.
    if (level !== 'payment' && file.isAccepted && refusal.kind === 'rejected' && nativeCode !== 'DS04') {
      unclear(`The bank rejected file ${messageId} (${nativeCode}) after accepting it.`)
      return
    }
    const payment = await change(reading, id, (known) => (known.paid || known.refusal ? {} : { refusal }))
    if (!payment?.refusal)
      unclear(`The bank rejected a payment of file ${messageId} (${nativeCode}) after debiting it.`)
    else if (level !== 'payment' && refusal.kind !== 'failed') {
      const what =
        refusal.kind === 'recalled'
          ? `Someone cancelled file ${messageId} at the bank`
          : `The bank rejected the whole of file ${messageId}`
      const summary = `${what} (${nativeCode}), and its senders are refunded. Its report is in the inbox’s folder read.`
      alerts.set(`file ${messageId}`, summary)
    }
  } else {
    // Reports may be read out of order, so the latest counts. Of two with the same time, `held` wins, because it
    // prevents a refund.
    const word = { isHeld: reported.kind === 'held', atMs }
    await changePayment(reading.store, id, (known) =>
      known.word && (known.word.atMs > atMs || (known.word.atMs === atMs && known.word.isHeld))
        ? {}
        : { word, ...(known.word?.isHeld && { since: entry.at }) },
    )
  }
}

async function noteDebit(reading: Reading, debit: Found<'debit'>, isReturnedToo: boolean): Promise<void> {
  const { id, cents, messageId, reference, told } = debit
  const known = await getPayment(reading.store, id)
  if (!known?.messageId) {
    if (messageId) await fileOf(reading, messageId)
    else if (known) reading.unknownFile = `of payment ${id}`
    if (!known) return
  }
  const alert = (what: string): unknown => reading.alerts.set(`debit ${id}`, `The bank debited payment ${id} ${what}.`)
  // Some banks book a rejected payment, and then its reversal.
  if (known.refusal && !known.paid && isReturnedToo) return
  if (cents !== null && cents !== known.cents) {
    alert(`with ${euros(cents)}, not ${euros(known.cents)}. It is not counted as paid. Ask the bank`)
    return
  }

  const payment = await change(reading, id, ({ paid = { receipt: reference ?? id, position: reading.position } }) => ({
    paid: { ...paid, debits: { ...(reference && { [told]: reference }), ...paid.debits } },
  }))
  const first = payment?.paid?.debits?.[told]
  if (reference && first !== reference) alert(`twice, as ${first} and as ${reference}. Ask the bank to recall one`)
  else if (payment?.refusal) alert('although it was closed unpaid. Unless the money comes back, it is a loss')
}

async function noteBlockDebit(reading: Reading, { messageId, cents }: Found<'block_debit'>): Promise<void> {
  const ids = (await fileOf(reading, messageId))?.ids ?? []
  const payments = await eachOf(ids, async (id) => ({ id, ...((await getPayment(reading.store, id)) as Payment) }))
  const unrefused = payments.filter(({ refusal }) => !refusal)
  const sumOf = (some: Payment[]): string => String(some.reduce((sum, each) => sum + BigInt(each.cents), 0n))
  if (cents === sumOf(unrefused) || cents === sumOf(payments)) {
    const { position } = reading
    await eachOf(unrefused, ({ id }) => change(reading, id, ({ paid = { receipt: id, position } }) => ({ paid })))
  } else if (ids.length > 0) {
    const summary = `The bank debited ${euros(cents)} for file ${messageId} without naming the payments, and those that it has not rejected come to ${euros(sumOf(unrefused))}. Ask the bank which it paid.`
    reading.alerts.set(`file ${messageId}`, summary)
  }
}

async function noteReturn(
  reading: Reading,
  { id, cents, reference, code, nativeCode }: Found<'return'>,
): Promise<void> {
  const { position } = reading
  const known = await getPayment(reading.store, id)
  if (!known?.messageId || (known.refusal && !known.paid)) return
  if (BigInt(cents) > BigInt(known.cents)) {
    const summary = `${euros(cents)} came back for payment ${id}, which was of ${euros(known.cents)}. Nobody has been refunded. Ask the bank.`
    reading.alerts.set(`return ${id}`, summary)
    return
  }
  // The report of a return may be read before that of its debit.
  await change(reading, id, ({ paid = { receipt: id, position }, returned }) => ({
    paid,
    returned: returned ?? { receipt: reference ?? `${id}/R`, position, cents, code, nativeCode },
  }))
}

/** A day may have several statements, and their files may be read out of order. */
const isLater = (a: Found<'balance'>, b: Found<'balance'>): boolean =>
  a.date === b.date ? a.toldAtMs > b.toldAtMs : a.date > b.date
