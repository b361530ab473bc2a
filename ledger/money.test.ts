import fc from 'fast-check'
import { expect, test } from 'vitest'
import { currencies, decimalsOf, formatAmount, formatMoney, money, moneyJson, parseMoney } from './money.ts'

test.each([
  [100_000n, 'EUR', '1000.00'],
  [0n, 'EUR', '0.00'],
  [-5n, 'EUR', '-0.05'],
  [500n, 'UGX', '500'],
  [1_150_193_260n, 'USDC', '1150.193260'],
  [10n ** 21n + 1n, 'ETH', '1000.000000000000000001'],
])('%s minor units of %s read as %s', (amount, currency, text) => {
  expect(formatAmount(money(amount, currency))).toBe(text)
})

test('money is shown with its currency, to people and in JSON', () => {
  expect(formatMoney(money(150n, 'GBP'))).toBe('1.50 GBP')
  expect(moneyJson(money(150n, 'GBP'))).toEqual({ amount: '1.50', currency: 'GBP' })
})

test('decimals that are left out are zeros', () => {
  expect(['12', '12.5'].map((text) => parseMoney(text, 'EUR').amount)).toEqual([1_200n, 1_250n])
})

test('what is formatted parses back to the same amount', () => {
  const amounts = fc.bigInt({ min: 0n, max: 10n ** 30n })
  fc.assert(
    fc.property(amounts, fc.constantFrom(...currencies), (amount, currency) => {
      expect(parseMoney(formatAmount(money(amount, currency)), currency)).toEqual({ amount, currency })
    }),
    { seed: 1 },
  )
})

test.each(['1e3', '-1', '+1', '1.001', '1,00', '1.', '.5', '', ' 1', '1\n', '0x10', '١٢'])(
  '%j is refused, never rounded',
  (text) => {
    expect(parseMoney(text, 'EUR')).toBeUndefined()
  },
)

test('stored amounts keep their meaning: no currency’s decimals change, and none is dropped', () => {
  const withDecimals = (decimals) => currencies.filter((code) => decimalsOf(code) === decimals).join(' ')
  expect(withDecimals(0)).toBe('BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF')
  expect(withDecimals(3)).toBe('BHD IQD JOD KWD LYD OMR TND')
  expect(withDecimals(2)).toMatchInlineSnapshot(
    `"AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BOV BRL BSD BTN BWP BYN BZD CAD CDF CHE CHF CHW CNY COP COU CRC CUC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GTQ GYD HKD HNL HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST XCD YER ZAR ZMW ZWG"`,
  )
})
