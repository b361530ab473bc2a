import { expect, test } from 'vitest'
import { readBalances } from '../../ledger/index.ts'
import { useSaga } from '../../test/support/saga.ts'
import { madeWhole } from '../../test/support/saga-controls.ts'
import { answers, hour, minute, recipient } from '../../test/support/saga-fixtures.ts'

const saga = useSaga()
const sender = 'Jonas Weber'
const emptied = { ...madeWhole, sender: '0.00' }
const kinds = async () => (await saga.cases()).map(({ kind }) => kind)
const isFrozen = async ({ account }) => (await readBalances(saga.db, [account])).get(account).frozen

/** A settled transfer that a new list stops, after its provider has given this answer to the first call. */
async function stoppedLate(name, answer = answers.failed) {
  saga.rail.submit.mockResolvedValueOnce(answer)
  const [transfer] = await saga.send({})
  await saga.list(name)
  await saga.run(minute)
  await saga.run(minute)
  expect(await saga.progress(transfer)).toMatchObject({ status: 'in_review', step: 'payout' })
  return transfer
}

async function decide(decision) {
  const item = await saga.resolve(decision, { kind: 'review' })
  await saga.run()
  return item
}

test('a settled transfer is undone, and all of its refund blocked', async () => {
  const transfer = await stoppedLate(recipient.name)
  await decide('block')
  expect((await saga.story(transfer)).slice(-3)).toEqual(['undo swap', 'undo reserve', 'block'])
  expect(await saga.funds(transfer)).toEqual(emptied)
  expect([await kinds(), await isFrozen(transfer)]).toEqual([['funds_blocked'], false])
})

test.each([
  ['reject', madeWhole, []],
  ['block', emptied, ['funds_blocked']],
])('%s on a listed sender freezes them, and still ends the transfer', async (decision, funds, cases) => {
  const transfer = await stoppedLate(sender)
  await decide(decision)
  expect(await saga.statuses([transfer])).toEqual(['rejected'])
  expect([await saga.funds(transfer), await kinds(), await isFrozen(transfer)]).toEqual([funds, cases, true])
})

test('a cancel whose refund had stopped at a freeze is blocked, and its release leaves the account frozen', async () => {
  const transfer = await stoppedLate(sender)
  await saga.freeze(transfer)
  await saga.cancel(transfer)
  await saga.run()
  expect(await saga.statuses([transfer])).toEqual(['compensation_failed'])
  await decide('block')
  expect([await saga.funds(transfer), await kinds()]).toEqual([emptied, ['funds_blocked']])
  for (const name of ['Ada', 'Ben']) await saga.resolve('release', { actor: { keyId: null, name } })
  expect([await saga.funds(transfer), await isFrozen(transfer)]).toEqual([madeWhole, true])
})

test('a transfer that lapsed in review is blocked from the account', async () => {
  const [transfer] = await saga.send({ name: 'Test Sanctioned' })
  await saga.run(73 * hour)
  expect(await saga.funds(transfer)).toEqual(madeWhole)
  await decide('block')
  expect(await saga.funds(transfer)).toEqual(emptied)
})

test('a transfer that its provider has paid cannot be blocked', async () => {
  const transfer = await stoppedLate(recipient.name, answers.unknown)
  await saga.tell(`${transfer.id}:payout`, answers.paid)
  await expect(decide('block')).rejects.toThrow('nothing to block')
  expect(await kinds()).toEqual(['review'])
})

test('a payment that is made in spite of a block is blocked when it comes back', async () => {
  const transfer = await stoppedLate(recipient.name, answers.unknown)
  saga.rail.recall.mockResolvedValue(answers.paid)
  expect((await decide('block')).decisions[0].note).toContain('unless it pays')
  expect([await saga.statuses([transfer]), await kinds()]).toEqual([['completed'], []])
  await saga.tell(`${transfer.id}:payout`, answers.returned)
  expect((await saga.entries(transfer, 'return')).at(-1)).toBe('credit liabilities:blocked 1000.00 EUR')
  expect([await saga.funds(transfer), await kinds()]).toEqual([emptied, ['funds_blocked']])
})

test('a block that is repeated during the halt after a restore is booked when the gateway resumes', async () => {
  const [transfer] = await saga.send({ name: 'Test Sanctioned' })
  await saga.halt()
  await saga.resolve('block', { kind: 'review' })
  expect((await saga.funds(transfer)).senderHeld).toBe('1000.00')
  await saga.reconcile()
  await saga.run()
  expect(await saga.funds(transfer)).toEqual(emptied)
})
