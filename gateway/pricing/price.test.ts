import { Decimal } from 'decimal.js'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { decimalsOf, formatAmount } from '../../ledger/money.ts'
import { railNames, railRules } from '../../rails/rules/all.ts'
import { defaultPrices, offeredRate, priceByReceive, priceBySend, tariffFor } from './price.ts'

const Exact = Decimal.clone({ precision: 80 })
const sampleRates = Object.values(railRules).map(({ currency, simulation }) => [
  currency,
  Number(simulation.sampleRate),
])
const rates = { USDC: 1, ETH: 0.0004, ...Object.fromEntries(sampleRates) }

const tariff = (sendCurrency, rail, perUsd = rates, networkFeeWei = 10n ** 12n) =>
  tariffFor({
    sendCurrency,
    rail: railRules[rail],
    prices: defaultPrices,
    perUsd: (code) => new Decimal(perUsd[code]),
    networkFeeWei,
  })

const amounts = ({ send, principal, fees, usdc, receive }) =>
  [send, principal, fees.corridor, fees.network, fees.fxSpread, usdc, receive].map(formatAmount)

function refusal(price) {
  try {
    return price()
  } catch ({ code, errors }) {
    return { code, ...errors[0] }
  }
}

test('€1,000 to M-Pesa is priced to the cent', () => {
  const price = priceBySend(tariff('EUR', 'mpesa'), 100_000n)
  expect(amounts(price)).toEqual(['1000.00', '989.17', '4.85', '0.01', '5.97', '1150.193260', '148789.00'])
  expect(tariff('EUR', 'mpesa').midRate.toFixed(4)).toBe('150.4186')
  expect(offeredRate(price).toFixed(4)).toBe('149.5156')
})

test('the fixed fee and the network fee are converted to the send currency, each rounded up', () => {
  // €0.35 is $0.407, and 0.00001 ETH is $0.025.
  const { fees } = priceBySend(tariff('USD', 'mpesa', rates, 10n ** 13n), 10_001n)
  expect([fees.corridor.amount, fees.network.amount]).toEqual([46n + 41n, 3n])
})

test('a same-currency transfer has no spread', () => {
  const price = priceBySend(tariff('EUR', 'sepa_instant'), 100_000n)
  expect(amounts(price)).toEqual(['1000.00', '995.14', '4.85', '0.01', '0.00', '1157.139535', '995.14'])
})

test('an amount that the rail cannot pay is refused, with the range that would do', () => {
  const mpesa = tariff('EUR', 'mpesa')
  const range = 'M-Pesa pays from 10.00 KES to 250000.00 KES.'
  expect([10n, 43n, 168_000n].map((send) => refusal(() => priceBySend(mpesa, send)))).toEqual([
    { code: 'amount_too_small', field: 'send.amount', message: `After fees, ${range} Send 0.44 EUR or more.` },
    { code: 'amount_too_small', field: 'send.amount', message: `After fees, ${range} Send 0.44 EUR or more.` },
    { code: 'amount_too_large', field: 'send.amount', message: `After fees, ${range} Send 1679.98 EUR or less.` },
  ])
  expect([44n, 167_998n].map((send) => priceBySend(mpesa, send).receive.amount)).toEqual([1_000n, 24_999_900n])
  expect([900n, 25_000_100n, 1_050n].map((receive) => refusal(() => priceByReceive(mpesa, receive)))).toEqual([
    { code: 'amount_too_small', field: 'receive.amount', message: `Ask for an amount in range: ${range}` },
    { code: 'amount_too_large', field: 'receive.amount', message: `Ask for an amount in range: ${range}` },
    { code: 'invalid_request', field: 'receive.amount', message: 'M-Pesa pays only multiples of 1.00 KES. Round it.' },
  ])
})

test('the most that a rail pays can be reached by send amount', () => {
  const euros = tariff('EUR', 'faster_payments')
  const { amountMax } = railRules.faster_payments
  expect(priceBySend(euros, priceByReceive(euros, amountMax).send.amount).receive.amount).toBe(amountMax)
})

describe('over every corridor, at any rates, for the whole range of amounts', () => {
  const drift = fc.integer({ min: 500_000, max: 2_000_000 })
  const markets = fc.record({
    currency: fc.constantFrom('EUR', 'GBP', 'USD'),
    rail: fc.constantFrom(...railNames),
    perUsd: fc.record(
      Object.fromEntries(
        Object.entries(rates).map(([code, rate]) => [
          code,
          rate === 1 ? fc.constant(1) : drift.map((parts) => new Decimal(rate).times(parts).div(1e6)),
        ]),
      ),
    ),
    wei: fc.bigInt({ min: 0n, max: 10n ** 14n }),
  })
  const ofAnyMagnitude = fc
    .integer({ min: 1, max: 13 })
    .chain((digits) => fc.bigInt({ min: 0n, max: 10n ** BigInt(digits) }))
  const inUsd = ({ amount, currency }, perUsd) => new Exact(`${amount}e-${decimalsOf(currency)}`).div(perUsd[currency])

  function expectSound({ send, principal, fees, usdc, receive }, { rail, perUsd }) {
    const { amountMin, amountMax, payableUnit } = railRules[rail]
    expect(principal.amount + fees.corridor.amount + fees.network.amount + fees.fxSpread.amount).toBe(send.amount)
    expect(fees.fxSpread.amount).toBeGreaterThanOrEqual(0n)
    expect(receive.amount >= amountMin && receive.amount <= amountMax && receive.amount % payableUnit === 0n).toBe(true)
    for (const cost of [principal, usdc]) {
      const worth = inUsd(receive, perUsd)
      expect(inUsd(cost, perUsd).gte(worth), 'never better than mid-market').toBe(true)
      expect(inUsd({ ...cost, amount: cost.amount - 1n }, perUsd).lt(worth), 'rounded up by less than a unit').toBe(
        true,
      )
    }
  }

  test('a quote by send amount adds up and keeps to the limits, or is refused for its size', () => {
    const holds = fc.property(markets, ofAnyMagnitude, (market, send) => {
      const price = refusal(() => priceBySend(tariff(market.currency, market.rail, market.perUsd, market.wei), send))
      if (price.code) return void expect(price.code).toMatch(/^amount_too_(small|large)$/)
      expect(price.send.amount).toBe(send)
      expectSound(price, market)
    })
    fc.assert(holds, { seed: 1, numRuns: 1_000 })
  })

  test('a quote by receive amount pays exactly that, for the least that would deliver it', () => {
    const holds = fc.property(markets, ofAnyMagnitude, fc.boolean(), (market, offset, fromTop) => {
      const { amountMin, amountMax, payableUnit } = railRules[market.rail]
      const steps = (offset % ((amountMax - amountMin) / payableUnit + 1n)) * payableUnit
      const receive = fromTop ? amountMax - steps : amountMin + steps
      const prices = tariff(market.currency, market.rail, market.perUsd, market.wei)
      const price = priceByReceive(prices, receive)
      expect(price.receive.amount).toBe(receive)
      expectSound(price, market)

      const unlimited = { ...prices, rail: { ...prices.rail, amountMin: 0n, amountMax: 10n ** 30n } }
      expect(priceBySend(unlimited, price.send.amount).receive.amount).toBeGreaterThanOrEqual(receive)
      expect(priceBySend(unlimited, price.send.amount - 1n).receive.amount).toBeLessThan(receive)
    })
    fc.assert(holds, { seed: 1, numRuns: 1_000 })
  })
})
