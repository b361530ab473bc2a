import fc from 'fast-check'
import { expect, test } from 'vitest'
import { nextOffer } from './offer.ts'

const wei = fc.bigInt(0n, 10n ** 10n)
const anyMarket = fc.record({ baseFeeWei: wei, tipWei: wei })

test('whatever the market does, each offer is a valid replacement, and the last is the ceiling', () => {
  fc.assert(
    fc.property(fc.infiniteStream(anyMarket), fc.bigInt(1n, 10n ** 11n), (markets, ceilingWei) => {
      let previous
      for (const market of markets) {
        const offer = nextOffer(market, previous, ceilingWei)
        if (!offer) break
        expect(offer.maxPriorityFeePerGas).toBeLessThanOrEqual(offer.maxFeePerGas)
        expect(offer.maxFeePerGas).toBeLessThanOrEqual(ceilingWei)
        for (const field in previous) expect(offer[field] * 10n).toBeGreaterThan(previous[field] * 11n)
        previous = offer
      }
      expect(previous.maxFeePerGas).toBe(ceilingWei)
    }),
  )
})
