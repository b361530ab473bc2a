// Paystack's list of transfers changes in place. It is scanned in windows, and what is new joins a statement that only grows.
// An account's rails share that list and the store. Each rail has its own scan and its own statement.

import { z } from 'zod'
import { dayMs } from '../../calendar.ts'
import type { RailStore, StatementPage } from '../../rail.ts'
import { expectBody } from '../api.ts'
import { type LoggedLine, readLines, writeLines } from '../statement-log.ts'
import { type Call, marketFault } from './payouts.ts'
import type { PaystackRail } from './rails.ts'
import {
  isOnRail,
  isOpen,
  keyOf,
  observe,
  providerTransfer,
  type Remembered,
  recollect,
  remember,
} from './transfers.ts'

/** Scans overlap by this much, to catch rows that are listed late and to allow for clocks that differ. */
const overlapMs = 5 * 60_000
const reversalWindowMs = 30 * dayMs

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

export async function readStatement(call: Call, store: RailStore, cursor: string | null): Promise<StatementPage> {
  const { rules, storePrefix } = call.rail
  for (let isScanned = false; ; ) {
    const lines = await readLines(store, cursor, rules.currency, storePrefix)
    if (lines.lines.length > 0 || isScanned) return lines
    // Another country's list holds none of our transfers, and a scan of it would move past them for good.
    if (await marketFault(call)) throw new Error(`Paystack did not show a balance in ${rules.currency} for this key.`)
    isScanned = await scanPage(call, store)
  }
}

/** Reads the next page, and gives whether it ended the scan. */
async function scanPage({ send, rail }: Call, store: RailStore): Promise<boolean> {
  const name = `${rail.storePrefix}scan`
  const first: Scan = { position: 0, fresh: [], windows: [], resumeFrom: ago(reversalWindowMs) }
  const stored = (await store.get<Scan>(name)) ?? first
  await writeOut(store, rail, stored)

  const scan = stored.windows.length > 0 ? stored : begin(stored)
  const [window, ...others] = scan.windows as [Window, ...Window[]]
  const query = new URLSearchParams({ ...window, use_cursor: 'true', per_page: '100' })
  const { data, meta } = expectBody(await send('GET', `/transfer?${query}`), page, 'Paystack’s list of transfers')
  const rows = data
    .filter(({ reference }) => keyOf(reference ?? ''))
    .map((own) => row.parse(own))
    .filter((own) => isOnRail(own, rail))

  const openSince = rows
    .filter(({ status, createdAt }) => isOpen(status) && createdAt.toISOString() < scan.resumeFrom)
    .flatMap(({ createdAt }) => [ago(1_000, createdAt.getTime()), ago(-1_000, createdAt.getTime())])
    .concat(Object.values(scan.stillOpen ?? {}))
    .sort()
  const advanced: Scan = {
    position: scan.position + 1,
    fresh: (await Promise.all(rows.map((each) => newLines(store, rail, each)))).flat(),
    windows: meta.next ? [{ ...window, next: meta.next }, ...others] : others,
    resumeFrom: scan.resumeFrom,
    stillOpen: openSince[0] ? { from: openSince[0], to: openSince.at(-1) as string } : undefined,
  }
  // If another process has moved the scan on meanwhile, its page counts and ours does not.
  const latest = await store.update<Scan>(name, (now = first) => (now.position === scan.position ? advanced : now))
  await writeOut(store, rail, latest)
  await store.update<Scan>(name, (now = first) => (now.position === latest.position ? { ...now, fresh: [] } : now))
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

/** What `listed` may be, in order. It never goes back, since a slow process may write out an old page. */
const stages = [undefined, 'fee', 'paid', 'returned'] as const

const isAfter = (stage: Remembered['listed'], other: Remembered['listed']): boolean =>
  stages.indexOf(stage) > stages.indexOf(other)

async function writeOut(store: RailStore, { storePrefix }: PaystackRail, { position, fresh }: Scan): Promise<void> {
  await writeLines(store, position, fresh, storePrefix)
  const reached = new Map<string, LoggedLine['kind']>()
  for (const { key, kind } of fresh) if (isAfter(kind, reached.get(key))) reached.set(key, kind)
  for (const [key, kind] of reached) {
    await remember(store, key, ({ listed }) => (isAfter(kind, listed) ? { listed: kind } : {}))
  }
}

async function newLines(store: RailStore, rail: PaystackRail, transfer: Row): Promise<LoggedLine[]> {
  const { status, amount, transfer_code: receipt, fee_charged: fee } = transfer
  const isCharged = status === 'success' || status === 'reversed' || (status === 'failed' && rail.chargesForFailure)
  if (!isCharged) return []
  const key = keyOf(transfer.reference) as string
  const { listed } = await recollect(store, key)
  if (listed === 'returned' || (listed === 'paid' && status === 'success')) return []
  const answer = await observe(store, key, transfer)

  const line = { key, amount: String(amount), receipt, at: transfer.updatedAt.toISOString() }
  const charge = (taken: number, what: string): LoggedLine => ({
    ...line,
    kind: 'fee',
    amount: String(taken),
    receipt: `${receipt}:${what}`,
  })
  const fees = fee && !listed ? [charge(fee, 'fee')] : []
  if (answer.kind !== 'paid' && answer.kind !== 'returned') return rail.chargesForFailure ? fees : []

  const lines: LoggedLine[] = []
  if (listed !== 'paid') {
    lines.push({ ...line, kind: 'paid' }, ...fees)
    const duty = rail.stampDuty
    if (duty && amount >= duty.fromAmount && transfer.createdAt >= duty.since)
      lines.push(charge(duty.amount, 'stamp-duty'))
  }
  if (answer.kind === 'returned') lines.push({ ...line, kind: 'returned', code: 'other', nativeCode: 'reversed' })
  return lines
}
