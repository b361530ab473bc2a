import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { getCountryCallingCode } from 'libphonenumber-js'
import examples from 'libphonenumber-js/examples.mobile.json' with { type: 'json' }
import { afterEach, beforeEach, expect, test } from 'vitest'
import { startPawapayStandIn } from './pawapay.ts'

let standIn
beforeEach(async () => {
  standIn = await startPawapayStandIn({ settleMs: 0 })
})
afterEach(() => standIn.stop())

async function call(path, body?) {
  const headers = { authorization: `Bearer ${standIn.token}` }
  const request = body ? { method: 'POST', body: JSON.stringify(body), headers } : { headers }
  return (await fetch(`${standIn.url}/v2/${path}`, request)).json()
}
const predict = (phoneNumber) => call('predict-provider', { phoneNumber })
const outcomeOf = ({ failureReason, status }) => failureReason?.failureCode ?? status

/** The payout once it has had time to settle, or the refusal. */
async function send(phoneNumber, provider, currency, amount = '500') {
  const recipient = { type: 'MMO', accountDetails: { phoneNumber, provider } }
  const reply = await call('payouts', { payoutId: randomUUID(), amount, currency, recipient })
  await sleep(2)
  return standIn.payouts.get(reply.payoutId) ?? reply
}
const pay = async (...args: Parameters<typeof send>) => outcomeOf(await send(...args))

test('the example number of every market is predicted and paid', async () => {
  const { countries } = await call('active-conf?operationType=PAYOUT')
  expect(countries.flatMap(({ providers }) => providers)).toHaveLength(42)
  for (const region of 'BJ BF CM CG CI CD ET GA GH KE LS MW MZ NG RW SN SL TZ UG ZM'.split(' ')) {
    const { country, provider, phoneNumber } = await predict(`+${getCountryCallingCode(region)} ${examples[region]}`)
    const { currency } = countries.find((each) => each.country === country).providers[0].currencies[0]
    expect(await pay(phoneNumber, provider, currency), region).toBe('COMPLETED')
  }
})

test.each([
  ['22951345789', 'MTN_MOMO_BEN', 'XOF', 'COMPLETED'],
  ['22602345138', 'MOOV_BFA', 'XOF', 'PROCESSING'],
  ['24174345088', 'AIRTEL_GAB', 'XAF', 'RECIPIENT_NOT_FOUND'],
  ['266100000000', 'MPESA_LSO', 'LSL', 'COMPLETED'],
  ['2349034567899', 'AIRTEL_NGA', 'NGN', 'COMPLETED'],
  ['221773456789', 'WAVE_SEN', 'XOF', 'COMPLETED'],
  ['221338234567', 'WAVE_SEN', 'XOF', 'RECIPIENT_NOT_FOUND'],
  ['221773456789', 'FREE_SEN', 'XOF', 'RECIPIENT_NOT_FOUND'],
  ['221773456789', 'WAVE_CIV', 'XOF', 'INVALID_PHONE_NUMBER'],
  ['25470345678', 'MPESA_KEN', 'KES', 'INVALID_PHONE_NUMBER'],
])('%s at %s in %s is %s', async (phoneNumber, provider, currency, outcome) => {
  expect(await pay(phoneNumber, provider, currency)).toBe(outcome)
})

test('decimals depend on the operator and the currency, and wallets stay exact', async () => {
  const vodacom = ['243813456789', 'VODACOM_MPESA_COD'] as const
  standIn.wallets['COD USD'] = 3.3
  expect(await pay(...vodacom, 'CDF', '500.5')).toBe('INVALID_AMOUNT')
  expect(await pay(...vodacom, 'USD', '1.105')).toBe('INVALID_AMOUNT')
  for (const _ of [1, 2, 3]) expect(await send(...vodacom, 'USD', '1.1')).toMatchObject({ amount: '1.10' })
  expect(await call('wallet-balances?country=COD')).toMatchObject({
    balances: [{ currency: 'CDF' }, { currency: 'USD', balance: '0.00' }],
  })
  standIn.wholeUnitsOnly.add('VODACOM_MPESA_COD')
  expect(await pay(...vodacom, 'USD', '1.1')).toBe('INVALID_AMOUNT')
})

test('a ported number is predicted by its prefix and paid only where it has moved', async () => {
  const phoneNumber = '250783456789'
  standIn.ported.set(phoneNumber, 'AIRTEL_RWA')
  expect(await predict('+250 0783-456789')).toEqual({ country: 'RWA', provider: 'MTN_MOMO_RWA', phoneNumber })
  expect(await pay(phoneNumber, 'MTN_MOMO_RWA', 'RWF')).toBe('RECIPIENT_NOT_FOUND')
  expect(await pay(phoneNumber, 'AIRTEL_RWA', 'RWF')).toBe('COMPLETED')
  standIn.predictions.set(phoneNumber, 'AIRTEL_RWA')
  expect(await predict(phoneNumber)).toMatchObject({ provider: 'AIRTEL_RWA' })
  expect(outcomeOf(await predict('25078'))).toBe('INVALID_PARAMETER')
})

test('payouts to a delayed operator wait for it, unless they are cancelled', async () => {
  standIn.delayed.add('MPESA_KEN')
  const operationTypes = [{ operationType: 'PAYOUT', status: 'DELAYED' }]
  expect(await call('availability?country=KEN&operationType=PAYOUT')).toEqual([
    { country: 'KEN', providers: [{ provider: 'MPESA_KEN', operationTypes }] },
  ])
  expect(standIn.requests).toEqual(['GET /v2/availability'])
  const payouts = await Promise.all([1, 2].map(() => send('254703456789', 'MPESA_KEN', 'KES')))
  expect(payouts.map(outcomeOf)).toEqual(['ENQUEUED', 'ENQUEUED'])
  standIn.habits.settleMs = 50
  await call(`payouts/fail-enqueued/${payouts[1].payoutId}`, {})
  standIn.delayed.clear()
  await expect.poll(() => payouts.map(outcomeOf)).toEqual(['COMPLETED', 'MANUALLY_CANCELLED'])
})

test('a remittance needs every required field, is echoed, and is unknown to the payouts API', async () => {
  const remittanceId = randomUUID()
  const wallet = { type: 'MMO', accountDetails: { phoneNumber: '254703456789', provider: 'MPESA_KEN' } }
  const price = { originalAmount: '5', originalCurrency: 'EUR', buyFxRate: '125', senderFees: '1' }
  const sender = {
    transactionDetails: { transactionReference: 'A1', ...price, purposeOfFunds: 'SALARY', sourceOfFunds: 'GIFT' },
    senderDetails: {
      firstName: 'Ines',
      lastName: 'Roth',
      nationality: 'AUT',
      phoneNumber: '436641234567',
      address: { addressLine: 'Ring 1', postalCode: '1010', city: 'Wien', country: 'AUT' },
      identification: { type: 'PASSPORT', number: 'P1234567' },
    },
  }
  const recipient = { ...wallet, recipientDetails: { firstName: 'Amina', lastName: 'Otieno' } }
  const request = { remittanceId, amount: '500', currency: 'KES', recipient, sender }
  for (const [part, fields] of Object.entries(sender)) {
    for (const [field, value] of Object.keys(fields).flatMap((each) => [[each], [each, 'x'.repeat(65)]])) {
      const faulty = { ...request, sender: { ...sender, [part]: { ...fields, [field]: value } } }
      expect(outcomeOf(await call('remittances', faulty)), field).toBe('INVALID_PARAMETER')
    }
  }
  expect(await call('remittances', request)).toMatchObject({ remittanceId, status: 'ACCEPTED' })
  expect(await call(`remittances/${remittanceId}`)).toMatchObject({ status: 'FOUND', data: { sender } })
  expect(await call(`payouts/${remittanceId}`)).toEqual({ status: 'NOT_FOUND' })
  const again = await call('payouts', { payoutId: remittanceId, amount: '500', currency: 'KES', recipient: wallet })
  expect(again.status).toBe('ACCEPTED')
})
