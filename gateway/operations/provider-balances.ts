import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Money } from '../../ledger/index.ts'
import type { RailName } from '../../rails/index.ts'
import type { Provider } from '../saga/providers.ts'
import type { Services } from './services.ts'

export interface ProviderBalance {
  rail: RailName
  provider: string
  balance: Money
}

const askEveryMs = 5 * 60_000
const askAgainAfterSilenceMs = 60_000
const waitMaxMs = 2_000

/**
 * Gives a way to read what each provider holds for us. A provider is asked only when someone looks, and seldom.
 * One that is slow or silent is left out, since an old figure would hide a float that has run dry.
 */
export function providerBalancesOf(services: Pick<Services, 'providers'>): () => Promise<ProviderBalance[]> {
  const asked = new LRUCache<Provider, Promise<Money | undefined>>({ max: 1_000, ttl: askEveryMs })

  function balanceAt(provider: Provider): Promise<Money | undefined> {
    const known = asked.get(provider)
    if (known) return known
    const answer = provider
      .call(async (options) => provider.adapter.balance?.(options))
      .catch(() => void asked.set(provider, Promise.resolve(undefined), { ttl: askAgainAfterSilenceMs }))
    asked.set(provider, answer)
    return answer
  }

  return async () => {
    const tooLate = sleep(waitMaxMs, undefined, { ref: false })
    const read = services.providers.all
      .filter(({ adapter }) => adapter.balance)
      .map(async (provider) => {
        const balance = await Promise.race([balanceAt(provider), tooLate])
        return typeof balance?.amount === 'bigint' ? [{ rail: provider.rail, provider: provider.name, balance }] : []
      })
    return (await Promise.all(read)).flat()
  }
}
