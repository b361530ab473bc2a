import { money } from '../../../ledger/index.ts'
import type { StatementLine, StatementPage } from '../../../rails/index.ts'
import { idFromUuid } from '../../platform/ids.ts'
import type { ProviderCheckpoint } from '../../records/reconciliation/checkpoint.ts'
import { sequencesAfter } from '../../records/reconciliation/claims.ts'
import {
  findKeyless,
  type KeylessLine,
  type LineKind,
  markSeen,
  storeKeyless,
} from '../../records/reconciliation/marks.ts'
import { endedAfter, payoutsByIds, type UnmarkedPayout, unmarkedAmong } from '../../records/reconciliation/matches.ts'
import { payoutKey, transferIdOfKey } from '../../records/transfers/payout.ts'
import { sequencesOfIds } from '../../records/transfers/store.ts'
import type { NewsServices } from '../../saga/provider-news.ts'
import type { Provider } from '../../saga/providers.ts'
import { readStatement } from '../../saga/read-statements.ts'
import { unlessHalted } from '../../saga/step.ts'
import { askAgainAbout } from './check-statuses.ts'
import { judgeKeyless } from './judge-keyless.ts'
import { forgottenBy, judgeLine, type Line, lineOf, missingLine, rememberedForMinMs, sourceOf } from './judge-line.ts'
import type { Check } from './run.ts'

/** A real provider may give its answer before it writes the line. */
const statementLagMaxMs = 15 * 60_000
const linesPerSlice = 2_000
const pagesPerSliceMax = 10
const transfersPerSlice = 4_000
const eventsPerPage = 10_000

interface Reading {
  services: NewsServices
  provider: Provider
  check: Check
  at: ProviderCheckpoint
  /** Every payout that was booked by then has its line among those that this run has read. */
  completeUntilMs: number
  /** What a read-only run has seen, since it stores no marks. */
  seen: Set<string>
  keyless: Map<string, KeylessLine[]>
}

/**
 * A provider's lines against their transfers, and its paid and returned transfers against their lines. Old history is
 * covered in laps: the statement is read again from its start, and then the transfers are swept for any that it left out.
 */
export async function checkStatement(
  services: NewsServices,
  provider: Provider,
  at: ProviderCheckpoint,
  check: Check,
): Promise<void> {
  const completeUntilMs = services.now().getTime() - (provider.adapter.simulated ? 0 : statementLagMaxMs)
  const reading: Reading = { services, provider, check, at, completeUntilMs, seen: new Set(), keyless: new Map() }
  if (check.full) startLap(at)

  await judgeAgain(reading)
  for (let page = await readPage(reading, at.cursor); page; page = await readPage(reading, at.cursor)) {
    at.cursor = page.cursor
    if (check.isOutOfTime(sourceOf(provider))) return
  }
  for (;;) {
    const ended = await endedAfter(services.db, {
      position: at.event,
      until: new Date(completeUntilMs),
      limit: eventsPerPage,
    })
    if (!ended) break
    await findMissing(reading, ended.sequences, 1)
    at.event = ended.position
    if (check.isOutOfTime(sourceOf(provider))) return
  }
  await goOnWithLap(reading)
  await mendMissing(reading)
}

function startLap(at: ProviderCheckpoint): void {
  Object.assign(at, { lap: at.lap + 1, lapCursor: null, sweptTo: null })
}

async function goOnWithLap(reading: Reading): Promise<void> {
  const { services, provider, check, at } = reading
  for (let lines = 0, pages = 0; at.sweptTo === null; pages++) {
    if (check.isOutOfTime(sourceOf(provider))) return
    if (!check.full && (lines >= linesPerSlice || pages >= pagesPerSliceMax)) return
    const page = await readPage(reading, at.lapCursor)
    lines += page?.lines.length ?? 0
    if (page) at.lapCursor = page.cursor
    else at.sweptTo = -1
  }
  for (;;) {
    const slice = await sequencesAfter(services.db, at.sweptTo as number, transfersPerSlice)
    await findMissing(reading, slice, at.lap)
    if (slice.length < transfersPerSlice) break
    at.sweptTo = slice.at(-1) as number
    if (!check.full || check.isOutOfTime(sourceOf(provider))) return
  }
  // A line that a whole lap did not meet has been withdrawn, unless it is older than all that the provider still has.
  const oldest = at.oldestLineAt ?? Number.POSITIVE_INFINITY
  const young = services.now().getTime() - rememberedForMinMs
  check.mend(
    ({ said, at: lap = 0 }) => said !== undefined && lap < at.lap && (said as Line).atMs >= Math.min(oldest, young),
  )
  startLap(at)
}

/** Reads and judges one page. Undefined at the end of the statement. */
async function readPage(reading: Reading, cursor: string | null): Promise<StatementPage | undefined> {
  const { services, provider, check, at } = reading
  const page = await provider.call(async (options) => provider.adapter.statement?.(cursor, options))
  const times = page?.lines.map((line) => line.at.getTime()) ?? []
  if (cursor === null) at.oldestLineAt = times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : null
  if (!page?.lines.length) return undefined

  const payments = page.lines.filter((line): line is StatementLine & { kind: LineKind } => line.kind !== 'fee')
  // A key of another form is another user's of the same account.
  const lines = payments.flatMap((line) =>
    transferIdOfKey(line.key) || (line.key === null && line.kind === 'paid') ? lineOf(line, line.key ?? '') : [],
  )
  const seen = await judgeLines(reading, lines)
  const keyless = payments.filter(({ key }) => key === null).map((line) => keylessOf(lineOf(line, ''), at.lap))
  if (check.readOnly) {
    for (const { sequence, kind } of seen) reading.seen.add(`${sequence} ${kind}`)
    for (const line of keyless) reading.keyless.set(line.receipt, [...(reading.keyless.get(line.receipt) ?? []), line])
  } else {
    await markSeen(services.db, seen, at.lap)
    await storeKeyless(services.db, sourceOf(provider), keyless)
  }
  return page
}

const keylessOf = ({ receipt, kind, amount, currency, charge }: Line, lap: number): KeylessLine => ({
  receipt,
  kind,
  amount: BigInt(amount),
  currency,
  charge: charge === null ? null : BigInt(charge),
  lap,
})

/** Reports the lines that are breaks, keeps those that cannot be judged yet, and gives the transfers that they name. */
async function judgeLines(
  reading: Reading,
  all: Line[],
  lapOf = (_: Line): number => reading.at.lap,
  hasSagaRead = false,
): Promise<{ sequence: number; kind: LineKind }[]> {
  const { services, provider, check, at } = reading
  const [lines, keyless] = [all.filter(({ key }) => key), all.filter(({ key }) => !key)]
  const ids = lines.map(({ key }) => transferIdOfKey(key) as string)
  const booked = await payoutsByIds(services.db, provider, ids)
  const unbooked: Line[] = []
  const verdicts: ReturnType<typeof judgeLine>[] = [
    ...lines.map((line, index) => judgeLine(provider, line, booked[index])),
    ...(await judgeKeyless(services.db, provider, keyless)),
  ]
  for (const [index, line] of [...lines, ...keyless].entries()) {
    const verdict = verdicts[index] ?? 'fits'
    if (verdict === 'fits') continue
    if (verdict === 'open') keep(at, line)
    // A reader cannot have the saga catch up, and so allows it some time.
    else if (!verdict.isUnbooked || hasSagaRead || (check.readOnly && isOverdue(reading, line))) {
      check.report({ ...verdict, at: lapOf(line) })
    } else unbooked.push(line)
  }

  if (unbooked.length > 0) {
    const hasRead = !check.readOnly && (await unlessHalted(() => haveSagaRead(reading, unbooked)))
    if (hasRead) await judgeLines(reading, unbooked, lapOf, true)
    else for (const line of unbooked) keep(at, line)
  }
  return lines.flatMap(({ kind }, index) => (booked[index] ? { sequence: Number(booked[index].sequence), kind } : []))
}

const isOverdue = ({ services }: Reading, { atMs }: Line): boolean =>
  services.now().getTime() - atMs > statementLagMaxMs

const nameOf = ({ key, kind, receipt }: Line): string => `${key} ${kind} ${receipt}`

function keep(at: ProviderCheckpoint, line: Line): void {
  at.pending[nameOf(line)] = line
}

/** A return, or a payment after a refund, is in flight until the saga has heard of it. */
async function haveSagaRead({ services, provider }: Reading, lines: Line[]): Promise<void> {
  await readStatement(services, provider)
  const late = lines.filter(({ kind }) => kind === 'paid').map(({ key }) => transferIdOfKey(key) as string)
  if (late.length > 0) await askAgainAbout(services, provider, await sequencesOfIds(services.db, late))
}

/** The lines behind earlier breaks, and those that were kept, against the books as they are now. */
async function judgeAgain(reading: Reading): Promise<void> {
  const { check, at } = reading
  const standing = check.standing().filter(({ said }) => said !== undefined)
  const laps = new Map(standing.map(({ said, at: lap }) => [said as Line, lap ?? 0]))
  check.mend(({ said }) => said !== undefined)
  // The saga had its turn before these became breaks. Nothing here asks the provider, so none is lost to an outage.
  const named = await judgeLines(reading, [...laps.keys()], (line) => laps.get(line) as number, true)
  // A transfer that was lost in a restore has been repeated since its line was read.
  if (check.readOnly) for (const { sequence, kind } of named) reading.seen.add(`${sequence} ${kind}`)
  else await markSeen(reading.services.db, named, 1)

  const before = at.pending
  at.pending = {}
  await judgeLines(reading, Object.values(before) as Line[]).catch((error: unknown) => {
    Object.assign(at.pending, before)
    throw error
  })
}

/** Reports those of these transfers whose lines have not been seen since `lap`, by their key or by their receipt. */
async function findMissing(reading: Reading, sequences: number[], lap: number): Promise<void> {
  const { services, provider, check, at, completeUntilMs } = reading
  const forgottenBefore = Math.min(at.oldestLineAt ?? completeUntilMs, services.now().getTime() - rememberedForMinMs)
  for (const { payout, kind } of await lacking(reading, sequences, lap)) {
    const bookedAt = payout[`${kind}_at`] ?? completeUntilMs
    if (bookedAt > completeUntilMs) continue
    if (bookedAt < forgottenBefore) {
      check.skip(forgottenBy(provider))
      continue
    }
    const receive = money(BigInt(payout.receive), payout.currency)
    check.report({ ...missingLine(provider, kind, idFromUuid('tr', payout.id), receive), at: lap })
  }
}

async function lacking(
  reading: Reading,
  sequences: number[],
  lap: number,
): Promise<{ payout: UnmarkedPayout; kind: LineKind }[]> {
  const { services, provider, check, at } = reading
  if (sequences.length === 0) return []
  const unmarked = await unmarkedAmong(services.db, provider, sequences, lap)
  const keyless = new Map<string, KeylessLine[]>()
  for (const line of await findKeyless(
    services.db,
    sourceOf(provider),
    unmarked.flatMap(({ receipt }) => receipt ?? []),
  )) {
    if (line.lap >= lap) keyless.set(line.receipt, [...(keyless.get(line.receipt) ?? []), line])
  }

  return unmarked.flatMap((payout) => {
    const receipt = payout.receipt ?? ''
    const lines = [...(keyless.get(receipt) ?? []), ...(reading.keyless.get(receipt) ?? [])]
    const key = payoutKey(idFromUuid('tr', payout.id), 1)
    for (const { kind, amount, currency, charge } of lines) {
      const line = {
        kind,
        key,
        receipt,
        amount: String(amount),
        currency,
        charge: charge?.toString() ?? null,
        atMs: payout.paid_at ?? 0,
      }
      const verdict = judgeLine(provider, line, payout)
      if (typeof verdict === 'string') continue
      if (verdict.isUnbooked) keep(at, line)
      else check.report({ ...verdict, at: at.lap })
    }
    const kinds: LineKind[] = payout.payout === 'returned' ? ['paid', 'returned'] : ['paid']
    const isSeen = (kind: LineKind): boolean =>
      payout[kind] >= lap || reading.seen.has(`${payout.sequence} ${kind}`) || lines.some((line) => line.kind === kind)
    return kinds.filter((kind) => !isSeen(kind)).map((kind) => ({ payout, kind }))
  })
}

/** A missing line is mended once it has been seen in the lap that missed it, or a later one. */
async function mendMissing(reading: Reading): Promise<void> {
  const missing = reading.check.standing().filter(({ said }) => said === undefined)
  for (const lap of new Set(missing.map(({ at }) => at as number))) {
    const ids = missing.filter(({ at }) => at === lap).map(({ transfer_id: id }) => id as string)
    const still = await lacking(reading, await sequencesOfIds(reading.services.db, ids), lap)
    const subjects = new Set(
      still.map(
        ({ payout, kind }) => `${kind === 'paid' ? 'payout' : 'return'}_missing ${idFromUuid('tr', payout.id)}`,
      ),
    )
    reading.check.mend(({ said, at, subject }) => said === undefined && at === lap && !subjects.has(subject))
  }
}
