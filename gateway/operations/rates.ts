import { json } from 'node:stream/consumers'
import type { Currency } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { DownloadFailed, download } from '../platform/download.ts'
import type { Task } from '../platform/jobs.ts'
import { type FieldError, Problem } from '../platform/problem.ts'
import { historyAfterJump, isWithin, judgeMove, moveMax } from '../pricing/rate-history.ts'
import { type Rate, vetRates } from '../pricing/rates.ts'
import { type Actor, audit } from '../records/audit.ts'
import { liftCases, openCases } from '../records/cases.ts'
import { inBookOrder } from '../records/chart.ts'
import {
  currencyAtFault,
  type Dispute,
  isSuperseded,
  lockDisputes,
  type OfferedRates,
  offeredOf,
  readDisputes,
  tableOf,
} from '../records/rate-disputes.ts'
import { claimPull, notePull } from '../records/rate-feed.ts'
import { lockRates, readRates, writeRates } from '../records/rates.ts'
import type { Services } from './services.ts'

type Jump = Omit<Dispute, 'subject'>

const feedTimeoutMs = 5_000
/** A table of every currency takes a few kilobytes. */
const feedBytesMax = 2 ** 20

/** Puts good rates in force. Faulty ones change no rate and open a case, and their faults are returned. */
export async function updateRates(
  services: Pick<Services, 'db' | 'chart' | 'market' | 'now' | 'settings'>,
  feed: unknown,
  actor?: Actor,
): Promise<FieldError[]> {
  const now = services.now()
  const source = actor ? 'push' : 'feed'
  const faults = await services.db.transaction(async (tx) => {
    // A decision locks its case and then the rates, so this does too.
    await lockDisputes(tx)
    await lockRates(tx)
    const current = await readRates(tx)
    const vetting = vetRates(feed, current, {
      currencies: inBookOrder(services.chart.currencies),
      now,
      ageMaxMs: services.settings.ratesAgeMaxMs,
      mayGoBack: source === 'push',
    })
    if (vetting.kind === 'bad') {
      await refuse(tx, source, vetting.faults, now)
      return vetting.faults
    }
    const [offered, disputes] = [offeredOf(vetting.table), await readDisputes(tx)]
    if (vetting.kind === 'jump') {
      const jump: Jump = { source, faults: vetting.faults, offered }
      if (disputes.some((open) => isRepeatedBy(open, jump))) return vetting.faults
      await supersede(tx, disputes, offered, now)
      await dispute(tx, jump, now)
      return vetting.faults
    }
    await writeRates(tx, vetting.table, now)
    await supersede(tx, disputes, offered, now)
    const detail = { before: offeredOf(current), after: offered }
    // Good rates from the feed lift the feed's own case. The case of a malformed push stays, because a person caused
    // it.
    if (!actor) await liftCases(tx, ['rates_rejected'], [source], 'The feed gave good rates again.', now)
    else await audit(tx, [{ actor, action: 'rates.update', subject: 'rates', detail }], now)
    return []
  })
  services.market.refresh()
  return faults
}

/**
 * This makes 893 calls in a long month, of the 1,000 that Open Exchange Rates gives free, and keeps its hourly rates
 * under two hours old.
 */
const pullEveryMsMax = 50 * 60_000

export function rateTasks(services: Pick<Services, 'db' | 'chart' | 'market' | 'now' | 'settings'>): Task[] {
  const { db, now, settings } = services
  const {
    ratesUrl,
    ratesAgeMaxMs,
    ratesEveryMs = Math.min(pullEveryMsMax, Math.round((ratesAgeMaxMs * 5) / 12)),
  } = settings
  if (!ratesUrl) return []
  return [
    {
      name: 'rates',
      everyMs: Math.min(ratesEveryMs / 2, 30_000),
      hasWork: () => claimPull(db, ratesEveryMs, now()),
      run: async () => notePull(db, await pullRates(services, ratesUrl), now()),
    },
  ]
}

/** Says whether the feed's rates were taken. */
async function pullRates(
  services: Pick<Services, 'db' | 'chart' | 'market' | 'now' | 'settings'>,
  url: string,
): Promise<boolean> {
  const source = { url, name: 'The feed', bytesMax: feedBytesMax }
  // Anything that is not JSON is refused below, as no table of rates.
  const feed = await json(download(source, AbortSignal.timeout(feedTimeoutMs))).catch((error: unknown) =>
    error instanceof DownloadFailed ? error : undefined,
  )
  if (!(feed instanceof DownloadFailed)) return (await updateRates(services, feed)).length === 0
  await refuse(services.db, 'feed', [{ field: '', message: feed.message }], services.now())
  return false
}

/** Puts in force the whole table that a case shows, or none of it. */
export async function acceptRates(tx: Database, offered: OfferedRates, now: Date): Promise<void> {
  await lockRates(tx)
  const [current, table] = [await readRates(tx), tableOf(offered)]
  for (const [currency, rate] of Object.entries(table)) {
    const past = current[currency]
    if (!past) continue
    if (isSuperseded(currency, offered, current, now))
      throw new Problem('decision_refused', `A newer ${currency} rate is in force. Acknowledge the case.`)
    const move = judgeMove(currency, rate.perUsd, past, now, false)
    rate.history = move.kind === 'credible' ? move.history : historyAfterJump(past, now)
  }
  await writeRates(tx, table, now)
}

/** A feed's figures differ a little each time, and its case must stay open long enough for someone to decide it. */
function isRepeatedBy(open: Dispute, { source, faults, offered }: Jump): boolean {
  const shown = tableOf(open.offered)
  const isAsShown = ([currency, { perUsd }]: [Currency, Rate]): boolean => {
    const rate = shown[currency]?.perUsd
    return rate !== undefined && isWithin(perUsd, rate, source === 'feed' ? moveMax(currency) / 4 : 0)
  }
  return (
    `${open.faults.map(currencyAtFault)}` === `${faults.map(currencyAtFault)}` &&
    Object.entries(tableOf(offered)).every(isAsShown)
  )
}

/**
 * A case is never rewritten, since an operator may be looking at it. One that a later table has outdated is closed,
 * and what that table says nothing about gets a case of its own.
 */
async function supersede(tx: Database, disputes: Dispute[], later: OfferedRates, now: Date): Promise<void> {
  for (const { subject, source, faults, offered } of disputes) {
    const rates = Object.entries(offered.per_usd)
    const left = rates.filter(([currency]) => !(currency in later.per_usd))
    if (left.length === rates.length) continue
    await liftCases(tx, ['rates_rejected'], [subject], 'A later table of rates has replaced this one.', now)
    const faultsLeft = faults.filter((fault) => !(currencyAtFault(fault) in later.per_usd))
    if (faultsLeft.length > 0)
      await dispute(tx, { source, faults: faultsLeft, offered: { ...offered, per_usd: Object.fromEntries(left) } }, now)
  }
}

function dispute(tx: Database, jump: Jump, now: Date): Promise<void> {
  const subject = jump.faults.map(currencyAtFault).join(', ')
  const summary = `The rate of ${subject} jumped, and is in dispute until you decide or a good one arrives. ${jump.faults[0]?.message}`
  return openCases(tx, [{ kind: 'rates_rejected', subject, summary, evidence: jump }], now)
}

function refuse(db: Database, source: Dispute['source'], faults: FieldError[], now: Date): Promise<void> {
  const summary = `New rates were refused, and the old ones stay. ${faults[0]?.field} ${faults[0]?.message}`
  return openCases(db, [{ kind: 'rates_rejected', subject: source, summary, evidence: { source, faults } }], now)
}
