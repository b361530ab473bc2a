// What each rail's provider will pay, where that is less than the rail allows. The rest is refused before any money moves.
import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Money } from '../../ledger/index.ts'
import { type Coverage, type RailName, type RailRules, railRules, withinCoverage } from '../../rails/index.ts'
import { minuteMs } from '../platform/calendar.ts'
import { fieldProblem } from '../platform/problem.ts'
import type { Recipient } from '../records/transfers/transfer.ts'
import type { Provider, Providers } from '../saga/providers.ts'

export interface Offer {
  /** The rail's rules, with the limits of its provider. */
  rulesOf(rail: RailName): RailRules
  /** Gives the recipient, or throws if the provider would refuse to pay it, or to pay it this amount. */
  checkPayable(rail: RailName, recipient: Recipient, amount: Money | undefined): Recipient
}

const answerWithinMs = 2_000

/**
 * Gives a way to read what is on offer. Only the first reading waits for a provider. Later ones refresh it in the
 * background.
 */
export function createCoverage(providers: Providers): (rails: readonly RailName[]) => Promise<Offer> {
  const known = new LRUCache<Provider, Coverage>({
    max: 1_000,
    ttl: minuteMs,
    allowStale: true,
    // This call bypasses the provider's rate limit, under which a quote would wait behind a whole payroll.
    async fetchMethod({ adapter, options }, stale = {}): Promise<Coverage> {
      const ask = async (): Promise<Coverage | undefined> =>
        adapter.coverage?.({ ...options, signal: AbortSignal.timeout(answerWithinMs) })
      const tooLate = sleep(answerWithinMs + 500, undefined, { ref: false })
      return (await Promise.race([ask().catch(() => undefined), tooLate])) ?? stale
    },
  })

  return async (rails) => {
    const limited = providers.all.filter(
      ({ rail, isCurrent, adapter }) => isCurrent && adapter.coverage && rails.includes(rail),
    )
    const coverages = new Map(
      await Promise.all(limited.map(async (provider) => [provider.rail, await known.fetch(provider)] as const)),
    )
    return {
      rulesOf: (rail) => withinCoverage(railRules[rail], coverages.get(rail)),
      checkPayable(rail, recipient, amount) {
        const refusal = coverages.get(rail)?.refusalOf?.(recipient.account, amount?.amount)
        if (refusal)
          throw fieldProblem('invalid_recipient', `recipient.${railRules[rail].recipientFields[0]?.name}`, refusal)
        return recipient
      },
    }
  }
}
