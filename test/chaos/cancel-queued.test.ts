import { afterAll, beforeAll, expect, test } from 'vitest'
import { order } from '../support/api.ts'
import { hasPostgres } from '../support/database.ts'
import { startWithStandIns } from '../support/stand-ins.ts'

const size = 3_000
let gateway
/** Calls to pay are held on their way to the provider until `release`. */
let wire

beforeAll(async () => {
  const held = (method) => async (given, options) => {
    wire.left.push(...[given].flat().map(({ transferId }) => transferId))
    await wire.released
    return method(given, options)
  }
  const wrap = (adapter) => ({
    ...adapter,
    submit: held(adapter.submit),
    submitMany: adapter.submitMany && held(adapter.submitMany),
    timeoutMs: 120_000,
  })
  gateway = await startWithStandIns({ rails: 'realistic', wrap })
})
afterAll(() => gateway?.stop())

const knownTo = {
  mpesa: async () => (await gateway.railPayouts()).map((payout) => payout.transfer_id),
  mtn_momo: () => [...gateway.wallets.payouts.values()].map((payout) => payout.clientReferenceId),
  nip: () => [...gateway.nigeria.transfers.keys()].map((reference) => reference.split('-')[0]),
  sepa_credit: () => gateway.bank.work().then(() => gateway.bank.payments.map(({ endToEndId }) => `tr_${endToEndId}`)),
}

test.skipIf(!hasPostgres).for([
  ['the realistic simulator', 'mpesa'],
  ['pawaPay’s stand-in', 'mtn_momo'],
  ['Paystack’s stand-in', 'nip'],
  ['the bank’s stand-in', 'sepa_credit'],
])(
  'a cancel of 3,000 that are settled and queued for %s stops all but the calls in flight',
  async ([, rail], { annotate }) => {
    let release
    wire = { left: [], released: new Promise((resolve) => (release = resolve)) }
    const account_id = await gateway.fundedAccount('30000.00')
    const to = (row) => rail === 'mtn_momo' && { recipient: { name: 'Amina Otieno', phone: `+25677${100_000 + row}0` } }
    const transfers = Array.from({ length: size }, (_, row) =>
      order({ rail, amount: '10.00', allow_duplicate: true, ...to(row) }),
    )
    const { id, transfer_ids: ids } = await gateway.post('/v1/batches', { account_id, transfers })
    await expect
      .poll(async () => wire.left.length > 0 && (await gateway.get(`/v1/transfers/${ids.at(-1)}`)).step)
      .toBe('payout')

    const answer = await gateway.post(`/v1/batches/${id}/cancel`).finally(release)
    const inFlight = new Set(wire.left)
    expect(answer.cancelled).toEqual(ids.filter((each) => !inFlight.has(each)))
    const { adapter, concurrencyMax } = gateway.services.providers.all.find((each) => each.rail === rail)
    expect(inFlight.size).toBeLessThanOrEqual(
      adapter.submitEveryMs ? adapter.submitManyMax : concurrencyMax * (adapter.submitMany ? 20 : 1),
    )

    const refunded = async () => (await gateway.get(`/v1/batches/${id}`)).counts.compensated
    await expect.poll(refunded).toBeGreaterThanOrEqual(answer.cancelled.length)
    const received = async () => (await knownTo[rail]()).filter((each) => ids.includes(each))
    await expect.poll(received).not.toEqual([])
    expect([...wire.left, ...(await received())].filter((each) => !inFlight.has(each))).toEqual([])
    await annotate(`${answer.cancelled.length} stopped, and ${inFlight.size} in flight`)
  },
)
