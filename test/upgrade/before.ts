// What the old version is made to store: a transfer in every state that an upgrade can find one in.
import assert from 'node:assert/strict'
import { apiAt, eur, order } from '../support/api.ts'
import type { Deployment } from './deployments.ts'
import { eventually } from './harness.ts'
import type { Version } from './versions.ts'

export const deposited = '10000.00'
export const verdictReason = 'The provider confirmed it by phone.'
export const earlierReceipt = 'MOMO-4410'
export const verdictReceipt = 'MOMO-4411'

/** One rail stays up. The others are down from some point until after the upgrade, which holds their transfers still. */
export const rails = { up: 'mpesa', ofVerdicts: 'mtn_momo', ofCancels: 'nip' }

/** Runs the old version until it holds all of them, and kills it. */
export async function writeWithOld(deployment: Deployment, old: Version, webhookUrl) {
  const { format } = old
  const gateway = await deployment.start(old)
  const operator = apiAt(deployment.url, deployment.operatorKey)
  const newKey = (name, fields?) => operator.post('/v1/keys', { name, role: 'client', ...fields })
  const keys = {
    client: await newKey('Backend', format > 1 && { role: undefined, roles: ['client', 'funding'] }),
    revoked: await newKey('Leaked'),
  }
  await operator.post(`/v1/keys/${keys.revoked.id}/revoke`, { reason: 'It leaked.' })
  const client = apiAt(deployment.url, keys.client.secret)
  const webhook = await client.post('/v1/webhooks', { url: webhookUrl })

  // Verdicts are carried out as soon as a gateway starts, so they have an account of their own and the other stays still.
  const accounts = { still: await client.fundedAccount(deposited), ofVerdicts: await client.fundedAccount(deposited) }
  keys.bound = await newKey('Lena', { account_id: accounts.still })

  const requests = []
  async function post(path, body) {
    const request = { path, body, idempotencyKey: `request-${requests.length}` }
    requests.push(request)
    request.answer = await client.post(path, body, request)
    return request.answer
  }
  const row = order({ reference: 'Rent', external_id: 'order-1', metadata: { invoice: '7' } })
  await post(`/v1/accounts/${accounts.still}/deposits`, eur(deposited))
  const batch = await post('/v1/batches', { account_id: accounts.still, transfers: [row, order()] })

  const ids = { firstOfBatch: batch.transfer_ids[0], secondOfBatch: batch.transfer_ids[1] }
  async function send(label, rail, name?) {
    const account_id = rail === rails.ofVerdicts ? accounts.ofVerdicts : accounts.still
    ids[label] = (await post('/v1/transfers', { account_id, ...order({ rail, name }) })).id
  }
  const stage = { deployment, format, operator, client, ids, send, ...watch(deployment, operator, ids) }
  await sendEarly(stage)
  await sendLate(stage)

  const stored = await readAll(operator, { ids, accounts, batch, webhook })
  const refund = await stage.decide('underRefundVerdict', { decision: 'refund' })
  const paid = await stage.decide('underPaidVerdict', { decision: 'paid', receipt: verdictReceipt }, 'then-crash')
  assert.equal((await gateway.exited).signal, 'SIGKILL')
  for (const item of [refund, paid]) stored.set(`/v1/cases/${item.id}`, item)
  return { format, ids, accounts, keys, webhook, requests, stored, stoppedAtMs: deployment.nowMs() }
}

export function watch(deployment, operator, ids) {
  const read = (label) => operator.get(`/v1/transfers/${ids[label]}`)
  const stuckCase = (label) =>
    eventually(async () => {
      const [item] = await operator.openCases(`kind=payout_stuck&transfer_id=${ids[label]}`)
      return item ?? assert.fail(`${label} is not stuck.`)
    })
  return {
    stuckCase,
    /** Waits for a status, or for `STATUS at STEP`. */
    reaches: (label, wanted) =>
      eventually(async () => {
        const { status, step } = await read(label)
        assert.ok([status, `${status} at ${step}`].includes(wanted), `${label} is ${status} at ${step}, not ${wanted}.`)
      }),
    settlementSent: (label) =>
      eventually(async () => {
        const { step, event } = (await read(label)).timeline.at(-1)
        assert.equal(`${label}: ${step} ${event}`, `${label}: settle submitted`)
      }),
    pendingAtRail: (label) =>
      eventually(async () => {
        const record = (await deployment.railRecords()).find(({ transferId }) => transferId === ids[label])
        assert.equal(record?.status, 'pending', `${label} is not pending at its rail.`)
      }),
    async decide(label, resolution, idempotencyKey?) {
      const body = { reason: verdictReason, ...resolution }
      return operator.post(`/v1/cases/${(await stuckCase(label)).id}/resolve`, body, { idempotencyKey })
    },
  }
}

/** The transfers that have ended, and those that need time to pass. */
async function sendEarly({ deployment, format, ids, send, reaches, pendingAtRail, stuckCase, decide }) {
  await send('completed', rails.up)
  await send('refunded', rails.up, 'Test Rejected')
  await send('inReview', rails.up, 'Test Sanctioned')
  const paidInSilence = ['paidByVerdict', 'underPaidVerdict']
  for (const label of paidInSilence) await send(label, rails.ofVerdicts, 'Test Pending')
  for (const label of paidInSilence) await pendingAtRail(label)
  await deployment.payInSilence(
    rails.ofVerdicts,
    paidInSilence.map((label) => ids[label]),
  )
  // Its rail is down already, and never learns of it.
  await send('underRefundVerdict', rails.ofVerdicts)
  // Only version 1 took that decision without a receipt.
  await decide('paidByVerdict', { decision: 'paid', ...(format > 1 && { receipt: earlierReceipt }) })
  await reaches('underRefundVerdict', 'processing at payout')
  await deployment.outwaitStuckLimit()
  await stuckCase('underRefundVerdict')

  for (const label of ['completed', 'firstOfBatch', 'secondOfBatch', 'paidByVerdict']) await reaches(label, 'completed')
  await reaches('refunded', 'compensated')
  await reaches('inReview', 'in_review')
}

/** The transfers that would end if time passed. */
async function sendLate({ deployment, client, ids, send, reaches, pendingAtRail, settlementSent }) {
  const cancel = (label) => client.request('POST', `/v1/transfers/${ids[label]}/cancel`)

  await send('pending', rails.up, 'Test Pending')
  await send('cancelledAfterSubmit', rails.ofCancels, 'Test Pending')
  await pendingAtRail('pending')
  await pendingAtRail('cancelledAfterSubmit')
  await deployment.setOutage(rails.ofCancels, true)
  assert.equal((await cancel('cancelledAfterSubmit')).body.code, 'cancel_pending')

  // Cancelled while its settlement is on its way, it gets as far as asking the rail whether it has the payout.
  await deployment.setMining(false)
  await send('cancelledBeforeSubmit', rails.ofCancels)
  await settlementSent('cancelledBeforeSubmit')
  assert.equal((await cancel('cancelledBeforeSubmit')).status, 202)
  await deployment.setMining(true)
  await reaches('cancelledBeforeSubmit', 'processing at payout')

  await deployment.setMining(false)
  for (const label of ['settling', 'cancelledWhileSettling']) await send(label, rails.up)
  for (const label of ['settling', 'cancelledWhileSettling']) await settlementSent(label)
  assert.equal((await cancel('cancelledWhileSettling')).status, 202)
}

/** Every answer that must be the same after the upgrade, by its path. */
async function readAll(operator, { ids, accounts, batch, webhook }) {
  const paths = [
    ...Object.values(ids).flatMap((id) => ['', '/journals', '/screenings'].map((part) => `/v1/transfers/${id}${part}`)),
    ...(await operator.all('/v1/cases')).map(({ id }) => `/v1/cases/${id}`),
    `/v1/accounts/${accounts.still}`,
    `/v1/accounts/${accounts.still}/statement?limit=1000`,
    `/v1/batches/${batch.id}`,
    `/v1/webhooks/${webhook.id}`,
    '/v1/events?limit=1000',
    '/v1/audit-log?limit=1000',
    '/v1/keys',
    '/v1/rates',
    '/v1/sanctions-list',
  ]
  const stored = new Map()
  for (const path of paths) stored.set(path, await operator.get(path))
  return stored
}
