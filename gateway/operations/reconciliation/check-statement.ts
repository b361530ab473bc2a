import { money } from '../../../ledger/index.ts'
import type { StatementLine, StatementPage } from '../../../rails/index.ts'
import { idFromUuid } from '../../platform/ids.ts'
import type { ProviderCheckpoint } from '../../records/reconciliation/checkpoint.ts'
import { sequencesAfter } from '../../records/reconciliation/claims.ts'
import { endedAfter, payoutsByIds, type UnseenPayout, unseenAmong } from '../../records/reconciliation/matches.ts'
import {
  findKeyless,
  type KeylessLine,
  type LineKind,
  recordSeen,
  storeKeyless,
} from '../../records/reconciliation/seen-lines.ts'
import { payoutKey, transferIdOfKey } from '../../records/transfers/payout.ts'
import { sequencesOfIds } from '../../records/transfers/store.ts'
import type { NotificationServices } from '../../saga/notifications.ts'
import type { Provider } from '../../saga/providers.ts'
import { readStatement } from '../../saga/read-statements.ts'
import { unlessHalted } from '../../saga/step.ts'
import { askAgainAbout } from './check-statuses.ts'
import { judgeKeyless } from './judge-keyless.ts'
import { forgottenBy, judgeLine, type Line, lineOf, missingLine, rememberedForMinMs, sourceOf } from './judge-line.ts'
import type { Check } from './run.ts'

/** A real provider may report a payout as paid some time before the line appears on its statement. */
const statementLagMaxMs = 15 * 60_000
const linesPerSlice = 2_000
const pagesPerSliceMax = 10
const transfersPerSlice = 4_000
const eventsPerPage = 10_000

interface Reading {
  services: NotificationServices
  provider: Provider
  check: Check
  checkpoint: ProviderCheckpoint
  /** Every payout that was booked by then has its line among those that this run has read. */
  completeUntilMs: number
  /** What a read-only run has seen, since it stores nothing. */
  seen: Set<string>
  keyless: Map<string, KeylessLine[]>
}

/**
 * Checks a provider's lines against their transfers, and its paid and returned transfers against their lines. Old history
 * is covered in passes: the statement is read again from its start, and then the transfers are swept for any that it left out.
 */
export async function checkStatement(
  services: NotificationServices,
  provider: Provider,
  checkpoint: ProviderCheckpoint,
  check: Check,
): Promise<void> {
  const completeUntilMs = services.now().getTime() - (provider.adapter.simulated ? 0 : statementLagMaxMs)
  const reading: Reading = {
    services,
    provider,
    check,
    checkpoint,
    completeUntilMs,
    seen: new Set(),
    keyless: new Map(),
  }
  if (check.full) startPass(checkpoint)

  await judgeAgain(reading)
  for (let page = await readPage(reading, checkpoint.cursor); page; page = await readPage(reading, checkpoint.cursor)) {
    checkpoint.cursor = page.cursor
    if (check.isOutOfTime(sourceOf(provider))) return
  }
  for (;;) {
    const ended = await endedAfter(services.db, {
      position: checkpoint.event,
      until: new Date(completeUntilMs),
      limit: eventsPerPage,
    })
    if (!ended) break
    await findMissing(reading, ended.sequences, 1)
    checkpoint.event = ended.position
    if (check.isOutOfTime(sourceOf(provider))) return
  }
  await continuePass(reading)
  await mendMissing(reading)
}

function startPass(checkpoint: ProviderCheckpoint): void {
  Object.assign(checkpoint, { pass: checkpoint.pass + 1, passCursor: null, sweptTo: null })
}

async function continuePass(reading: Reading): Promise<void> {
  const { services, provider, check, checkpoint } = reading
  for (let lines = 0, pages = 0; checkpoint.sweptTo === null; pages++) {
    if (check.isOutOfTime(sourceOf(provider))) return
    if (!check.full && (lines >= linesPerSlice || pages >= pagesPerSliceMax)) return
    const page = await readPage(reading, checkpoint.passCursor)
    lines += page?.lines.length ?? 0
    if (page) checkpoint.passCursor = page.cursor
    else checkpoint.sweptTo = -1
  }
  for (;;) {
    const slice = await sequencesAfter(services.db, checkpoint.sweptTo as number, transfersPerSlice)
    await findMissing(reading, slice, checkpoint.pass)
    if (slice.length < transfersPerSlice) break
    checkpoint.sweptTo = slice.at(-1) as number
    if (!check.full || check.isOutOfTime(sourceOf(provider))) return
  }
  // A line that a whole pass did not meet has been withdrawn, unless it is older than all that the provider still has.
  const oldest = checkpoint.oldestLineAt ?? Number.POSITIVE_INFINITY
  const young = services.now().getTime() - rememberedForMinMs
  check.mend(
    ({ said, at: pass = 0 }) =>
      said !== undefined && pass < checkpoint.pass && (said as Line).atMs >= Math.min(oldest, young),
  )
  startPass(checkpoint)
}

/** Reads and judges one page. Undefined at the end of the statement. */
async function readPage(reading: Reading, cursor: string | null): Promise<StatementPage | undefined> {
  const { services, provider, check, checkpoint } = reading
  const page = await provider.call(async (options) => provider.adapter.statement?.(cursor, options))
  const times = page?.lines.map((line) => line.at.getTime()) ?? []
  if (cursor === null) checkpoint.oldestLineAt = times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : null
  if (!page?.lines.length) return undefined

  const payments = page.lines.filter((line): line is StatementLine & { kind: LineKind } => line.kind !== 'fee')
  // A line whose key is not of our form belongs to another user of the same account at the provider.
  const lines = payments.flatMap((line) =>
    transferIdOfKey(line.key) || (line.key === null && line.kind === 'paid') ? lineOf(line, line.key ?? '') : [],
  )
  const seen = await judgeLines(reading, lines)
  const keyless = payments.filter(({ key }) => key === null).map((line) => keylessOf(lineOf(line, ''), checkpoint.pass))
  if (check.readOnly) {
    for (const { sequence, kind } of seen) reading.seen.add(`${sequence} ${kind}`)
    for (const line of keyless) reading.keyless.set(line.receipt, [...(reading.keyless.get(line.receipt) ?? []), line])
  } else {
    await recordSeen(services.db, seen, checkpoint.pass)
    await storeKeyless(services.db, sourceOf(provider), keyless)
  }
  return page
}

const keylessOf = ({ receipt, kind, amount, currency, charge }: Line, pass: number): KeylessLine => ({
  receipt,
  kind,
  amount: BigInt(amount),
  currency,
  charge: charge === null ? null : BigInt(charge),
  pass,
})

/** Reports the lines that are breaks, keeps those that cannot be judged yet, and gives the transfers that they name. */
async function judgeLines(
  reading: Reading,
  all: Line[],
  passOf = (_: Line): number => reading.checkpoint.pass,
  hasSagaRead = false,
): Promise<{ sequence: number; kind: LineKind }[]> {
  const { services, provider, check, checkpoint } = reading
  const [lines, keyless] = [all.filter(({ key }) => key), all.filter(({ key }) => !key)]
  const ids = lines.map(({ key }) => transferIdOfKey(key) as string)
  const booked = await payoutsByIds(services.db, provider, ids)
  const unbooked: Line[] = []
  const judgements: ReturnType<typeof judgeLine>[] = [
    ...lines.map((line, index) => judgeLine(provider, line, booked[index])),
    ...(await judgeKeyless(services.db, provider, keyless)),
  ]
  for (const [index, line] of [...lines, ...keyless].entries()) {
    const judged = judgements[index] ?? 'fits'
    if (judged === 'fits') continue
    if (judged === 'open') keepPending(checkpoint, line)
    // A read-only run cannot make the saga read the statement, so it reports an unbooked line only once that is overdue.
    else if (!judged.isUnbooked || hasSagaRead || (check.readOnly && isOverdue(reading, line))) {
      check.report({ ...judged, at: passOf(line) })
    } else unbooked.push(line)
  }

  if (unbooked.length > 0) {
    const hasRead = !check.readOnly && (await unlessHalted(() => haveSagaRead(reading, unbooked)))
    if (hasRead) await judgeLines(reading, unbooked, passOf, true)
    else for (const line of unbooked) keepPending(checkpoint, line)
  }
  return lines.flatMap(({ kind }, index) => (booked[index] ? { sequence: Number(booked[index].sequence), kind } : []))
}

const isOverdue = ({ services }: Reading, { atMs }: Line): boolean =>
  services.now().getTime() - atMs > statementLagMaxMs

const nameOf = ({ key, kind, receipt }: Line): string => `${key} ${kind} ${receipt}`

function keepPending(checkpoint: ProviderCheckpoint, line: Line): void {
  checkpoint.pending[nameOf(line)] = line
}

/** A return, or a payment after a refund, is no break until the saga has had the chance to book it. */
async function haveSagaRead({ services, provider }: Reading, lines: Line[]): Promise<void> {
  await readStatement(services, provider)
  const late = lines.filter(({ kind }) => kind === 'paid').map(({ key }) => transferIdOfKey(key) as string)
  if (late.length > 0) await askAgainAbout(services, provider, await sequencesOfIds(services.db, late))
}

/** Compares the lines of earlier breaks, and the pending lines, with the books as they are now. */
async function judgeAgain(reading: Reading): Promise<void> {
  const { check, checkpoint } = reading
  const open = check.openBreaks().filter(({ said }) => said !== undefined)
  const passes = new Map(open.map(({ said, at: pass }) => [said as Line, pass ?? 0]))
  check.mend(({ said }) => said !== undefined)
  // The saga read these lines before they became breaks. Judging them calls no provider, so an outage cannot lose a break.
  const named = await judgeLines(reading, [...passes.keys()], (line) => passes.get(line) as number, true)
  // A line may now name a transfer that it did not at first, because a restore lost that transfer and it was sent again.
  if (check.readOnly) for (const { sequence, kind } of named) reading.seen.add(`${sequence} ${kind}`)
  else await recordSeen(reading.services.db, named, 1)

  const before = checkpoint.pending
  checkpoint.pending = {}
  await judgeLines(reading, Object.values(before) as Line[]).catch((error: unknown) => {
    Object.assign(checkpoint.pending, before)
    throw error
  })
}

/** Reports those of these transfers whose lines have not been seen since `pass`, by their key or by their receipt. */
async function findMissing(reading: Reading, sequences: number[], pass: number): Promise<void> {
  const { services, provider, check, checkpoint, completeUntilMs } = reading
  const forgottenBefore = Math.min(
    checkpoint.oldestLineAt ?? completeUntilMs,
    services.now().getTime() - rememberedForMinMs,
  )
  for (const { payout, kind } of await missingLines(reading, sequences, pass)) {
    const bookedAt = payout[`${kind}_at`] ?? completeUntilMs
    if (bookedAt > completeUntilMs) continue
    if (bookedAt < forgottenBefore) {
      check.skip(forgottenBy(provider))
      continue
    }
    const receive = money(BigInt(payout.receive), payout.currency)
    check.report({ ...missingLine(provider, kind, idFromUuid('tr', payout.id), receive), at: pass })
  }
}

async function missingLines(
  reading: Reading,
  sequences: number[],
  pass: number,
): Promise<{ payout: UnseenPayout; kind: LineKind }[]> {
  const { services, provider, check, checkpoint } = reading
  if (sequences.length === 0) return []
  const unseen = await unseenAmong(services.db, provider, sequences, pass)
  const keyless = new Map<string, KeylessLine[]>()
  for (const line of await findKeyless(
    services.db,
    sourceOf(provider),
    unseen.flatMap(({ receipt }) => receipt ?? []),
  )) {
    if (line.pass >= pass) keyless.set(line.receipt, [...(keyless.get(line.receipt) ?? []), line])
  }

  return unseen.flatMap((payout) => {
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
      const judged = judgeLine(provider, line, payout)
      if (typeof judged === 'string') continue
      if (judged.isUnbooked) keepPending(checkpoint, line)
      else check.report({ ...judged, at: checkpoint.pass })
    }
    const kinds: LineKind[] = payout.payout === 'returned' ? ['paid', 'returned'] : ['paid']
    const isSeen = (kind: LineKind): boolean =>
      payout[kind] >= pass || reading.seen.has(`${payout.sequence} ${kind}`) || lines.some((line) => line.kind === kind)
    return kinds.filter((kind) => !isSeen(kind)).map((kind) => ({ payout, kind }))
  })
}

/** A missing line is mended once it has been seen in the pass that missed it, or a later one. */
async function mendMissing(reading: Reading): Promise<void> {
  const missing = reading.check.openBreaks().filter(({ said }) => said === undefined)
  for (const pass of new Set(missing.map(({ at }) => at as number))) {
    const ids = missing.filter(({ at }) => at === pass).map(({ transfer_id: id }) => id as string)
    const still = await missingLines(reading, await sequencesOfIds(reading.services.db, ids), pass)
    const subjects = new Set(
      still.map(
        ({ payout, kind }) => `${kind === 'paid' ? 'payout' : 'return'}_missing ${idFromUuid('tr', payout.id)}`,
      ),
    )
    reading.check.mend(({ said, at, subject }) => said === undefined && at === pass && !subjects.has(subject))
  }
}
