import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Chain } from '../../chain/index.ts'
import type { Database } from '../platform/database.ts'
import type { Task } from '../platform/jobs.ts'
import { liftCases, openSubjects } from '../records/cases.ts'
import type { Settings } from '../saga/settings.ts'
import { reportBarredPartner } from '../saga/settlement/blocks.ts'

export interface Partners {
  /** Those of these partners that the vault cannot pay. If the node does not answer about one, its last answer is used. */
  barred(names: string[]): Promise<Set<string>>
  /** Asks the chain about these now, whatever it said last. */
  recheck(names: string[]): Promise<unknown>
  forget(): void
}

const payableForMs = 10_000
const barredForMs = 2_000
const askMaxMs = 1_000

/**
 * Finds out which partners the vault cannot pay, so that a transfer which could only be refunded is not accepted. It
 * asks the chain only while quotes are being made.
 */
export function createPartners(
  db: Database,
  chain: Chain,
  settings: Pick<Settings, 'partners'>,
  now: () => Date,
): Partners {
  const statuses = new LRUCache<string, boolean>({
    max: 1_000,
    ttl: payableForMs,
    ignoreFetchAbort: true,
    noDeleteOnStaleGet: true,
    async fetchMethod(name, wasBarred = false, { options }): Promise<boolean> {
      const address = settings.partners[name]
      const status =
        address &&
        (await Promise.race([
          chain.partnerStatus(address).catch(() => undefined),
          sleep(askMaxMs, undefined, { ref: false }),
        ]))
      if (!status) return wasBarred
      if (status === 'payable') await liftCases(db, ['partner_barred'], [name], 'The vault can pay it again.', now())
      else {
        options.ttl = barredForMs
        await reportBarredPartner(db, name, status, now())
      }
      return status !== 'payable'
    },
  })
  return {
    forget: () => statuses.clear(),
    recheck: (names) => Promise.all(names.map((name) => statuses.fetch(name, { forceRefresh: true }))),
    async barred(names) {
      const answers = await Promise.all(names.map((name) => statuses.fetch(name)))
      return new Set(names.filter((_, index) => answers[index]))
    },
  }
}

/** Lifts a barred partner's case even when nobody asks for a quote. */
export function barredPartnersTask({ db, market }: { db: Database; market: Pick<Partners, 'recheck'> }): Task {
  const barred = (): Promise<string[]> => openSubjects(db, 'partner_barred')
  return {
    name: 'barred-partners',
    everyMs: 10_000,
    followsClock: true,
    hasWork: async () => (await barred()).length > 0,
    run: async () => void (await market.recheck(await barred())),
  }
}
