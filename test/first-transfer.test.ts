import { expect, onTestFinished, test } from 'vitest'
import { startTestSandbox } from './support/sandbox.ts'

test('€1,000 reaches an M-Pesa wallet once, and the books agree with the chain and the rail', async () => {
  const sandbox = await startTestSandbox({ partnersRepay: false })
  onTestFinished(sandbox.stop)
  const account = await sandbox.fundedAccount('1000.00')

  const transfer = await sandbox.send(account, { amount: '1000.00' })

  const receive = { amount: '148789.00', currency: 'KES' }
  expect(transfer).toMatchObject({ status: 'completed', receive })
  expect(await sandbox.railPayouts(transfer.id)).toMatchObject([{ rail: 'mpesa', status: 'paid', amount: receive }])
  expect((await sandbox.balance(account)).available.amount).toBe('0.00')
  await sandbox.expectBooksTrue()
})
