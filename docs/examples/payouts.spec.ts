import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { type Client, createClient, type Sandbox, startSandbox, type Transfer } from 'causeway-gateway'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { webhookReceiver } from './receive-webhooks.ts'

const patiently = { timeout: 45_000 }
let sandbox: Sandbox
let client: Client

beforeAll(async () => {
  sandbox = await startSandbox()
  client = createClient({ url: sandbox.url, key: sandbox.keys.client })
}, 180_000)
afterAll(() => sandbox.stop())

/** Opens an account with €100 and sends all of it. */
async function payTo(name: string): Promise<Transfer> {
  const send = { amount: '100.00', currency: 'EUR' } as const
  const account = await client.accounts.create({ name: 'Lena Vogt', country: 'DE', currency: 'EUR' })
  await client.accounts.deposit(account.id, send)
  return client.transfers.create(
    { account_id: account.id, quote: { rail: 'mpesa', send }, recipient: { name, phone: '+254712345678' } },
    { idempotencyKey: 'order-1' },
  )
}

test('a recipient is paid once, even if the rail’s reply is lost', async () => {
  const { id, receive } = await payTo('Test Reply Lost')
  expect((await client.transfers.wait(id)).status).toBe('completed')
  expect((await client.sandbox.payouts({ transfer_id: id })).data).toMatchObject([{ status: 'paid', amount: receive }])
})

test('a rejected payout gives the sender everything back', async () => {
  const { id, account_id } = await payTo('Test Rejected')
  expect(await client.transfers.wait(id)).toMatchObject({ status: 'compensated', failure: { code: 'account_closed' } })
  expect((await client.accounts.get(account_id)).balance.available.amount).toBe('100.00')
})

test('a pending payout is paid after an hour, and then cannot be cancelled', async () => {
  const { id } = await payTo('Test Pending')
  await expect.poll(() => client.sandbox.payouts({ transfer_id: id }), patiently).toHaveProperty('data.length', 1)
  await client.sandbox.advance(3_600)
  expect((await client.transfers.wait(id)).status).toBe('completed')
  await expect(client.transfers.cancel(id)).rejects.toMatchObject({ code: 'too_late' })
})

test('a transfer waits out an outage', async () => {
  await client.sandbox.outage('mpesa', 600)
  const { id } = await payTo('Amina Otieno')
  await client.sandbox.advance(60)
  expect((await client.transfers.get(id)).status).toBe('processing')
  await client.sandbox.advance(3_600)
  expect((await client.transfers.wait(id)).status).toBe('completed')
})

test('a signed webhook tells of a return', async () => {
  const returned: string[] = []
  const server = webhookReceiver(
    () => webhook.secret,
    (event) => returned.push(event.data.id),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const webhook = await client.webhooks.create({ url, events: ['transfer.returned'] })

  const { id } = await client.transfers.wait((await payTo('Test Returned')).id)
  await client.sandbox.advance(86_400)
  await expect.poll(() => returned, patiently).toEqual([id])
  expect((await fetch(url, { method: 'POST', body: '{"forged":true}' })).status).toBe(400)
})
