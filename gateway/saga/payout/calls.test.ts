import { expect, test } from 'vitest'
import { railRules } from '../../../rails/rules/all.ts'
import { answers, recipient, scriptedRail, transferAt } from '../../../test/support/saga-fixtures.ts'
import { ProviderSilent } from '../providers.ts'
import { ask, payoutOf, submit } from './calls.ts'

const sender = { name: 'Jonas Weber', type: null, country: 'DE' }
const transfer = transferAt('payout')
const payout = payoutOf(railRules[transfer.rail], transfer, 1, () => sender)
const call = (work) => work({}).catch(() => Promise.reject(new ProviderSilent()))

test('a payout’s key is derived from the transfer and the attempt', () => {
  const { id, receive } = transfer
  expect(payout).toEqual({
    key: `${id}:payout`,
    transferId: id,
    attempt: 1,
    sender,
    amount: receive,
    price: { send: transfer.send, fees: { amount: 486n, currency: 'EUR' }, rate: '149.515646' },
    recipient: { name: recipient.name, account: recipient.account },
    reference: 'Rent',
  })
  expect(payoutOf(railRules[transfer.rail], transfer, 2, () => sender)).toEqual({
    ...payout,
    key: `${id}:payout:2`,
    attempt: 2,
  })
})

test('an adapter that throws, or gives nothing that we know, has said `unknown`', async () => {
  const adapter = scriptedRail()
  adapter.submit.mockRejectedValueOnce(new Error('Timed out.')).mockResolvedValueOnce({ kind: 'SUCCESS' })
  adapter.status.mockResolvedValue(undefined)
  const replies = [
    ...(await submit({ adapter }, [payout], call)),
    ...(await submit({ adapter }, [payout], call)),
    await ask({ adapter, call }, 'status', payout),
  ]
  expect(replies.map(({ answer }) => answer)).toEqual(Array(3).fill(answers.unknown))
})

test('an adapter that cannot recall is asked how the key stands', async () => {
  const adapter = { ...scriptedRail(), recall: undefined }
  expect(await ask({ adapter, call }, 'recall', payout)).toMatchObject({ asked: 'recall', answer: answers.not_found })
  expect(adapter.status).toHaveBeenCalledWith(payout.key, { payout })
})
