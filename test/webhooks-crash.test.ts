import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Webhook } from 'standardwebhooks'
import { expect, onTestFinished, test } from 'vitest'
import { apiAt, order } from './support/api.ts'
import { startCauseway } from './support/process.ts'
import { startReceiver } from './support/receiver.ts'

async function startDev(dataDir) {
  const dev = startCauseway(['dev', '--json', '--port', '0', '--data-dir', dataDir])
  onTestFinished(() => dev.signal('SIGKILL'))
  const { url, api_key } = JSON.parse((await dev.printed(/^\{.*\}$/m))[0])
  return { ...dev, api: apiAt(url, api_key) }
}

test('no delivery is lost to kill -9, whether it was in flight or not yet written', { timeout: 240_000 }, async () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'causeway-webhooks-'))
  onTestFinished(() => rmSync(dataDir, { recursive: true }))
  const receiver = await startReceiver(() => undefined)
  const first = await startDev(dataDir)
  const { id, secret } = await first.api.post('/v1/webhooks', { url: receiver.url })
  const account_id = await first.api.fundedAccount()
  await first.api.send(account_id)
  await expect.poll(() => receiver.requests.length).toBeGreaterThan(0)
  const batch = await first.api.post('/v1/batches', {
    account_id,
    transfers: Array.from({ length: 40 }, () => order()),
  })
  await first.signal('SIGKILL')

  // Nothing was acknowledged before the kill, so only what comes after it counts.
  const heard = new Set()
  receiver.answer = ({ body, headers }) => heard.add(new Webhook(secret).verify(body, headers).id) && 204
  const { api } = await startDev(dataDir)
  expect((await api.get(`/v1/batches/${batch.id}?wait=120`)).counts.completed).toBe(40)

  await expect.poll(() => api.all(`/v1/webhooks/${id}/deliveries?status=delivered`)).toHaveLength(83)
  const events = await api.all('/v1/events')
  expect(events).toHaveLength(83)
  expect(events.at(-1)).toMatchObject({ type: 'batch.finished', data: { id: batch.id } })
  expect(heard).toEqual(new Set(events.map((event) => event.id)))
})
