// Paystack's list of transfers changes in place. It is scanned in windows, and what is new joins a statement that only grows.

import { z } from 'zod'
import { dayMs } from '../../calendar.ts'
import type { RailStore, StatementPage } from '../../rail.ts'
import { expectBody, type Send } from '../api.ts'
import { type LoggedLine, readLines, writeLines } from '../statement-log.ts'
import { isOpen, keyOf, observe, providerTransfer, recollect, remember } from './transfers.ts'

/** Scans overlap by this much, to catch rows that are listed late and to allow for clocks that differ. */
const overlapMs = 5 * 60_000
const reversalWindowMs = 30 * dayMs

/** Paystack takes this from the balance beside its fee, and a transfer's row does not show it. */
const stampDuty = { kobo: 50_00, fromKobo: 10_000_00, since: new Date('2026-02-18T00:00:00+01:00') }

/** Times are ISO 8601 in UTC, so they sort as text. */
interface Window {
  from: string
  to?: string
  status?: 'reversed'
  next?: string
}

/** A scan is stored after each page, so that any process can carry it on and no call outlasts its deadline. */
interface Scan {
  position: number
  /** What the last page added. It is written out before the next page is read. */
  fresh: LoggedLine[]
  /** The windows that are still to be read in this scan. */
  windows: Window[]
  /** Where the next scan starts. */
  resumeFrom: string
  /** The creation times of transfers that are still open, and that the next scan would otherwise pass over. */
  stillOpen?: Required<Pick<Window, 'from' | 'to'>>
}

const page = z.object({
  // Transfers that other software made on the same account may have any shape.
  data: z.array(z.looseObject({ reference: z.string().nullish() })),
  meta: z.object({ next: z.string().nullish() }),
})
const row = providerTransfer.extend({
  createdAt: z.coerce.date(),
  updatedAt: z.coerce.date(),
  fee_charged: z.int().nullish(),
})

type Row = z.infer<typeof row>

const ago = (ms: number, from = Date.now()): string => new Date(from - ms).toISOString()

export async function readStatement(send: Send, store: RailStore, cursor: string | null): Promise<StatementPage> {
  for (let isScanned = false; ; ) {
    const lines = await readLines(store, cursor, 'NGN')
    if (lines.lines.length > 0 || isScanned) return lines
    isScanned = await scanPage(send, store)
  }
}

/** Reads the next page, and gives whether it ended the scan. */
async function scanPage(send: Send, store: RailStore): Promise<boolean> {
  const first: Scan = { position: 0, fresh: [], windows: [], resumeFrom: ago(reversalWindowMs) }
  const stored = (await store.get<Scan>('scan')) ?? first
  await writeOut(store, stored)

  const scan = stored.windows.length > 0 ? stored : begin(stored)
  const [window, ...others] = scan.windows as [Window, ...Window[]]
  const query = new URLSearchParams({ ...window, use_cursor: 'true', per_page: '100' })
  const { data, meta } = expectBody(await send('GET', `/transfer?${query}`), page, 'Paystack’s list of transfers')
  const rows = data.filter(({ reference }) => keyOf(reference ?? '')).map((own) => row.parse(own))

  const openSince = rows
    .filter(({ status, createdAt }) => isOpen(status) && createdAt.toISOString() < scan.resumeFrom)
    .flatMap(({ createdAt }) => [ago(1_000, createdAt.getTime()), ago(-1_000, createdAt.getTime())])
    .concat(Object.values(scan.stillOpen ?? {}))
    .sort()
  const advanced: Scan = {
    position: scan.position + 1,
    fresh: (await Promise.all(rows.map((each) => newLines(store, each)))).flat(),
    windows: meta.next ? [{ ...window, next: meta.next }, ...others] : others,
    resumeFrom: scan.resumeFrom,
    stillOpen: openSince[0] ? { from: openSince[0], to: openSince.at(-1) as string } : undefined,
  }
  // If another process has moved the scan on meanwhile, its page counts and ours does not.
  const latest = await store.update<Scan>('scan', (now = first) => (now.position === scan.position ? advanced : now))
  await writeOut(store, latest)
  await store.update<Scan>('scan', (now = first) => (now.position === latest.position ? { ...now, fresh: [] } : now))
  return latest.windows.length === 0
}

const begin = ({ position, resumeFrom, stillOpen }: Scan): Scan => ({
  position,
  fresh: [],
  windows: [
    { from: resumeFrom },
    ...(stillOpen ? [stillOpen] : []),
    { from: ago(reversalWindowMs), status: 'reversed' },
  ],
  resumeFrom: ago(overlapMs),
})

async function writeOut(store: RailStore, { position, fresh }: Scan): Promise<void> {
  await writeLines(store, position, fresh)
  for (const { key, kind } of fresh) {
    if (kind !== 'fee') await remember(store, key, ({ listed }) => (listed === 'returned' ? {} : { listed: kind }))
  }
}

async function newLines(store: RailStore, transfer: Row): Promise<LoggedLine[]> {
  if (transfer.status !== 'success' && transfer.status !== 'reversed') return []
  const key = keyOf(transfer.reference) as string
  const { listed } = await recollect(store, key)
  if (listed === (transfer.status === 'success' ? 'paid' : 'returned') || listed === 'returned') return []
  const answer = await observe(store, key, transfer)
  if (answer.kind !== 'paid' && answer.kind !== 'returned') return []

  const { receipt } = answer
  const line = { key, amount: String(transfer.amount), receipt, at: transfer.updatedAt.toISOString() }
  const lines: LoggedLine[] = listed ? [] : [{ ...line, kind: 'paid' }]
  if (!listed && transfer.fee_charged) {
    lines.push({ ...line, kind: 'fee', amount: String(transfer.fee_charged), receipt: `${receipt}:fee` })
  }
  if (!listed && transfer.amount >= stampDuty.fromKobo && transfer.createdAt >= stampDuty.since) {
    lines.push({ ...line, kind: 'fee', amount: String(stampDuty.kobo), receipt: `${receipt}:stamp-duty` })
  }
  if (answer.kind === 'returned') lines.push({ ...line, kind: 'returned', code: 'other', nativeCode: 'reversed' })
  return lines
}
