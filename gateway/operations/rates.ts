import { Decimal } from 'decimal.js'
import type { Database } from '../platform/database.ts'
import type { FieldError } from '../platform/problem.ts'
import { type RateTable, vetRates } from '../pricing/rates.ts'
import { type Actor, audit } from '../records/audit.ts'
import { liftCases, openCases } from '../records/cases.ts'
import { lockRates, readRates, writeRates } from '../records/rates.ts'
import type { Services } from './services.ts'

/** What a case keeps of refused rates, so that an operator can accept them. */
export interface OfferedRates {
  as_of: string
  per_usd: Record<string, string>
}

const feedTimeoutMs = 5_000

/** Puts good rates in force. Others open a case and change nothing; their faults are the answer. */
export async function updateRates(
  services: Pick<Services, 'db' | 'market' | 'now' | 'settings'>,
  feed: unknown,
  actor?: Actor,
): Promise<FieldError[]> {
  const now = services.now()
  const faults = await services.db.transaction(async (tx) => {
    await lockRates(tx)
    const vetting = vetRates(feed, await readRates(tx), now, services.settings.ratesAgeMaxMs)
    const source = actor ? 'push' : 'feed'
    if (vetting.kind !== 'good') {
      await refuse(tx, source, vetting.faults, now, vetting.kind === 'jump' ? offered(vetting.table) : undefined)
      return vetting.faults
    }
    await writeRates(tx, vetting.table)
    // A refused push is something that a person did, so only the feed's own case passes by itself.
    if (!actor) await liftCases(tx, ['rates_rejected'], [source], 'The feed gave good rates again.', now)
    else await audit(tx, [{ actor, action: 'rates.update', subject: 'rates', detail: offered(vetting.table) }], now)
    return []
  })
  services.market.refresh()
  return faults
}

export async function pullRates(
  services: Pick<Services, 'db' | 'market' | 'now' | 'settings'>,
  url: string,
): Promise<void> {
  const reply = await fetch(url, { signal: AbortSignal.timeout(feedTimeoutMs) }).catch(() => undefined)
  if (reply?.ok) return void (await updateRates(services, await reply.json().catch(() => undefined)))
  await reply?.body?.cancel()
  const message = reply ? `The feed answered with status ${reply.status}.` : 'The feed could not be reached.'
  await refuse(services.db, 'feed', [{ field: '', message }], services.now())
}

export async function acceptRates(tx: Database, { as_of, per_usd }: OfferedRates): Promise<void> {
  const asOf = new Date(as_of)
  const current: Record<string, { asOf: Date | null }> = await readRates(tx)
  const newer = Object.entries(per_usd).filter(([currency]) => (current[currency]?.asOf ?? asOf) <= asOf)
  if (newer.length === 0) return
  await writeRates(tx, Object.fromEntries(newer.map(([code, rate]) => [code, { perUsd: new Decimal(rate), asOf }])))
}

const offered = (table: RateTable): OfferedRates => ({
  as_of: Object.values(table)[0]?.asOf?.toISOString() ?? '',
  per_usd: Object.fromEntries(Object.entries(table).map(([currency, rate]) => [currency, rate.perUsd.toFixed()])),
})

function refuse(db: Database, source: string, faults: FieldError[], now: Date, rates?: OfferedRates): Promise<void> {
  const summary = `New rates were refused, and the old ones stay. ${faults[0]?.field} ${faults[0]?.message}`
  const evidence = { source, faults, offered: rates }
  // An operator accepts what the case shows, so a case about a jump is never rewritten, nor hidden by another fault.
  const subject = rates ? `${source} jump` : source
  return openCases(db, [{ kind: 'rates_rejected', subject, summary, evidence }], now)
}
