import { expect, test } from 'vitest'
import { money } from '../../ledger/money.ts'
import { closedPart } from './realise.ts'
import { worth } from './valuation.ts'

const lot = (usdc, fiat, currency = 'EUR') => ({ quantity: usdc, legs: [money(usdc, 'USDC'), money(fiat, currency)] })

test.each([
  ['nothing bought closes nothing', [lot(100n, -90n)], []],
  ['all bought back leaves the gain', [lot(100n, -90n), lot(-100n, 86n)], [money(-4n, 'EUR')]],
  ['half bought back closes half', [lot(100n, -90n), lot(-50n, 43n)], [money(-2n, 'EUR')]],
  ['two purchases count at their average', [lot(100n, -90n), lot(-100n, 80n), lot(-100n, 104n)], [money(2n, 'EUR')]],
  [
    'pounds against euros stay in both',
    [lot(100n, -75n, 'GBP'), lot(-100n, 86n)],
    [money(-75n, 'GBP'), money(86n, 'EUR')],
  ],
  ['money with no asset against it is closed whole', [{ quantity: 0n, legs: [money(3n, 'EUR')] }], [money(3n, 'EUR')]],
  [
    'burnt gas closes its share of what was bought',
    [lot(-100n, 80n), { quantity: 25n, legs: [] }],
    [money(-25n, 'USDC'), money(20n, 'EUR')],
  ],
])('%s', (_, lots, closed) => expect(closedPart(lots)).toEqual(closed))

test('amounts are valued exactly, and rounded once', () => {
  const rates = { EUR: '0.86', ETH: '0.0003125', KES: '129.36' }
  expect(worth([money(10n ** 30n + 10n ** 13n, 'ETH')], 'EUR', rates)).toEqual(money(275_200_000_000_000_003n, 'EUR'))
  expect(worth([money(60n, 'KES'), money(15n * 10n ** 11n, 'ETH')], 'EUR', rates)).toEqual(money(1n, 'EUR'))
  expect(() => worth([money(1n, 'ZAR')], 'EUR', rates)).toThrow('No rate has ever been given for ZAR')
})
