// What the current version must do with what the old one stored.
import assert from 'node:assert/strict'
import { Webhook } from 'standardwebhooks'
import { parseAbiItem } from 'viem'
import { apiAt } from '../support/api.ts'
import { deposited, earlierReceipt, rails, verdictReason, verdictReceipt } from './before.ts'
import { type Deployment, minor, nodeAt, prompt } from './deployments.ts'
import { eventually } from './harness.ts'
import { current, outputOf } from './versions.ts'

const settledEvent = parseAbiItem('event Settled(bytes16 indexed transferId, address indexed partner, uint256 amount)')

const paid = { status: 'completed', failure: null }
const refundedFor = (code) => ({ status: 'compensated', failure: { code } })

/** How each transfer must end: those that the old version ended, and those that it left open. */
const endedBefore = (format) => ({
  completed: paid,
  firstOfBatch: paid,
  secondOfBatch: paid,
  paidByVerdict: { ...paid, payout: { receipt: format > 1 ? earlierReceipt : '' } },
  refunded: refundedFor('account_closed'),
})
const leftOpen = {
  inReview: paid,
  settling: paid,
  pending: paid,
  cancelledWhileSettling: refundedFor('cancelled'),
  cancelledBeforeSubmit: refundedFor('cancelled'),
  cancelledAfterSubmit: refundedFor('cancelled'),
  underRefundVerdict: refundedFor('payout_failed'),
  // The rail's statement may be read first, and its own receipt outranks an operator's.
  underPaidVerdict: { ...paid, payout: { receipt: new RegExp(`^(${verdictReceipt}|\\d{11})$`) } },
}
const eventTypes = 'processing in_review compensating completed rejected compensated compensation_failed returned'
  .split(' ')
  .map((status) => `transfer.${status}`)
const underVerdict = ['underRefundVerdict', 'underPaidVerdict']

/** `actual` may have fields that `expected` lacks, at any depth. Everything else is equal. */
function assertHolds(actual, expected, path) {
  if (expected instanceof RegExp) return assert.match(actual, expected, `${path} is ${actual}.`)
  if (expected === null || typeof expected !== 'object')
    return assert.equal(actual, expected, `${path} is ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}.`)
  assert.ok(actual && typeof actual === 'object', `${path} is ${actual}.`)
  if (Array.isArray(expected)) assertHolds(actual.length, expected.length, `${path}.length`)
  for (const [key, value] of Object.entries(expected)) assertHolds(actual[key], value, `${path}.${key}`)
}

export async function checkWithCurrent(deployment: Deployment, before, deliveries, check) {
  const gateway = await deployment.start(current)
  const operator = apiAt(deployment.url, deployment.operatorKey)
  const client = apiAt(deployment.url, before.keys.client.secret)
  const read = (label) => operator.get(`/v1/transfers/${before.ids[label]}`)
  const stage = { ...before, deployment, operator, client, read, check }

  await readBack(stage)
  await endOpenTransfers(stage)
  await check('a new transfer completes', async () => {
    before.ids.sentAfter = (await client.submit(before.accounts.still)).id
    await eventually(async () => assertHolds(await read('sentAfter'), paid, 'sentAfter'))
  })
  await askWitnesses(stage)

  await check('the webhook gets every event, signed with its old secret', () =>
    eventually(async () => {
      const webhook = new Webhook(before.webhook.secret)
      const delivered = new Set(deliveries.map(({ body, headers }) => webhook.verify(body, headers).id))
      const events = await operator.all(`/v1/events${before.format === 1 ? '?subject=transfer' : ''}`)
      assert.deepEqual(delivered, new Set(events.map(({ id }) => id)))
    }),
  )
  await check('reconciliation is clean, and no case is open', async () => {
    assertHolds(JSON.parse(await outputOf(deployment.reconcile(current))), { ok: true, breaks: [] }, 'reconciliation')
    assert.deepEqual(await operator.openCases(), [])
  })
  await check('it stops cleanly', async () => assert.equal((await gateway.signal('SIGTERM')).code, 0))
}

async function readBack({ deployment, format, operator, client, ids, accounts, keys, requests, stored, check }) {
  // Nothing holds a verdict still, so its transfer, and the lists that it adds to, may have grown by now.
  const moving = underVerdict.map((label) => `/v1/transfers/${ids[label]}`)
  async function compare(path, old) {
    const now = await operator.get(path)
    if (moving.includes(path)) {
      const { version, status, step, failure, payout, delay, ...fixed } = old
      return assertHolds({ ...now, timeline: now.timeline.slice(0, old.timeline.length) }, fixed, path)
    }
    if (path.startsWith('/v1/events') || moving.some((each) => path === `${each}/journals`))
      return assertHolds(now.data.slice(0, old.data.length), old.data, path)
    if (path.startsWith('/v1/audit-log')) return assertHolds(now.data.slice(-old.data.length), old.data, path)
    if (path === '/v1/keys') return assertHolds(now.data.slice(-old.data.length), old.data.map(withRoleInRoles), path)
    // Sample rates never go stale, so their timestamp is the time of asking.
    if (path === '/v1/rates') return assertHolds(now.rates, old.rates, path)
    assertHolds(now, format === 1 && path.startsWith('/v1/webhooks') ? withTypesPinned(old) : old, path)
  }
  for (const [subject, answers] of groupBySubject(stored)) {
    await check(`${subject}: the old answers still hold`, async () => {
      for (const [path, old] of answers)
        await compare(path, withBlockAllowed(withoutEstimates(withoutLeakedReason(old))))
    })
  }

  await check('an old transfer names its sender, and has no purpose', async () => {
    const { name, country } = await operator.get(`/v1/accounts/${accounts.still}`)
    assertHolds(await operator.get(`/v1/transfers/${ids.completed}/sender`), { name, country }, 'sender')
    assert.equal((await operator.get(`/v1/transfers/${ids.completed}`)).purpose, null)
  })
  await check('an old match names its list', async () => {
    const [{ matches }] = await operator.all(`/v1/transfers/${ids.inReview}/screenings`)
    const [review] = await operator.openCases(`kind=review&transfer_id=${ids.inReview}`)
    const shown = (await operator.get(`/v1/reviews/${review.id}`)).matches
    assert.deepEqual(
      [...matches, ...shown].map(({ list }) => list),
      ['ofac', 'ofac'],
    )
  })
  await check('old keys keep their scope, and a revoked one stays revoked', async () => {
    const statusOf = async ({ secret }, path) => (await apiAt(deployment.url, secret).request('GET', path)).status
    assert.equal(await statusOf(keys.bound, `/v1/accounts/${accounts.still}`), 200)
    assert.equal(await statusOf(keys.bound, `/v1/accounts/${accounts.ofVerdicts}`), 404)
    assert.equal(await statusOf(keys.client, '/v1/cases'), 403)
    assert.equal(await statusOf(keys.revoked, '/v1/accounts'), 401)
  })
  await check('an old deposit, batch or transfer that is repeated is not made again', async () => {
    for (const { path, body, idempotencyKey, answer } of requests) {
      const again = await client.request('POST', path, body, { idempotencyKey })
      assert.deepEqual([again.body.id, again.headers.get('idempotent-replayed')], [answer.id, 'true'])
    }
  })
}

/** Version 1 showed an operator's reason in place of a missing receipt. That is the one answer that must change. */
const withoutLeakedReason = (answer) =>
  JSON.parse(JSON.stringify(answer), (key, value) => (key === 'receipt' && value === verdictReason ? '' : value))

/** A key no longer shows `role`. Version 1 had no `roles`, and the one role that it gave is the first of them. */
const withRoleInRoles = ({ role, ...key }) => ({ roles: { 0: role }, ...key })

/** An open review can now be decided in one more way. */
const withBlockAllowed = (answer) =>
  JSON.parse(JSON.stringify(answer), (key, value) =>
    key === 'allowed_decisions' && value.join() === 'approve,reject' ? [...value, 'block'] : value,
  )

/** An open transfer's times are worked out from the time of asking. */
function withoutEstimates(answer) {
  const { estimated_arrival, delay, ...rest } = answer
  return answer.status === 'processing' ? { ...rest, ...(delay && { delay: { code: delay.code } }) } : answer
}

/** A webhook that took every event lists the types that version 1 had, so that it is sent no body that it cannot read. */
const withTypesPinned = (answer) =>
  JSON.parse(JSON.stringify(answer), (key, value) => (key === 'events' && value === null ? eventTypes : value))

function groupBySubject(stored) {
  const groups = new Map()
  for (const [path, answer] of stored) {
    const subject = path.split(/[/?]/)[2]
    groups.set(subject, [...(groups.get(subject) ?? []), [path, answer]])
  }
  return groups
}

async function endOpenTransfers({ deployment, operator, ids, stored, stoppedAtMs, read, check }) {
  const ends = (label) =>
    check(`${label} ends as ${leftOpen[label].status}`, async () => {
      const { timeline } = await eventually(async () => {
        const transfer = await read(label)
        if (transfer.step === 'payout') await prompt(deployment.url, transfer.rail, transfer.id)
        assertHolds(transfer, leftOpen[label], label)
        return transfer
      })
      const old = stored.get(`/v1/transfers/${ids[label]}`).timeline
      assertHolds(timeline.slice(0, old.length), old, `${label}.timeline`)
      assert.ok(Date.parse(timeline[old.length].at) > stoppedAtMs, 'The old version moved it, so this tests nothing.')
    })

  await deployment.setMining(true)
  await deployment.setOutage(rails.ofCancels, false)
  const [review] = await operator.openCases(`kind=review&transfer_id=${ids.inReview}`)
  await operator.post(`/v1/cases/${review.id}/resolve`, { decision: 'approve', reason: 'Another person.' })
  // The verdicts' rail is still down, so no answer of its own can end those two.
  await Promise.all(
    Object.keys(leftOpen)
      .filter((label) => label !== 'pending')
      .map(ends),
  )
  await deployment.setOutage(rails.ofVerdicts, false)
  await deployment.pay([ids.pending])
  await ends('pending')
}

async function askWitnesses({ deployment, format, operator, accounts, read, check }) {
  const transfers = []
  for (const [label, end] of Object.entries({ ...endedBefore(format), ...leftOpen, sentAfter: paid }))
    transfers.push({ ...(await read(label)), label, end, isPaid: end.status === 'completed' })

  await check('the rails paid each completed transfer once, and no refunded one', async () => {
    const live = (await deployment.railRecords()).filter(({ status }) => status !== 'rejected' && status !== 'recalled')
    for (const transfer of transfers) assertHolds(transfer, transfer.end, transfer.label)
    assert.deepEqual(
      live.map(({ transferId, status, amount }) => `${transferId} ${status} ${amount}`).sort(),
      transfers.flatMap(({ id, isPaid, receive }) => (isPaid ? `${id} paid ${minor(receive.amount)}` : [])).sort(),
    )
  })
  // Every refund here comes after its settlement, so the partner is paid for those too, and owes it back.
  await check('the chain settled each transfer once', async () => {
    const logs = await nodeAt(deployment.rpcUrl).getLogs({ event: settledEvent, fromBlock: 0n })
    assert.deepEqual(
      logs
        .map(({ args, transactionHash }) => `tr_${args.transferId.slice(2)} ${args.amount} ${transactionHash}`)
        .sort(),
      transfers.map(({ id, settlement }) => `${id} ${minor(settlement.amount.amount)} ${settlement.tx_hash}`).sort(),
    )
  })
  await check('each sender has paid for what was paid out, and for nothing else', async () => {
    for (const [id, deposits] of [
      [accounts.still, 2n],
      [accounts.ofVerdicts, 1n],
    ]) {
      const spent = transfers
        .filter(({ account_id, isPaid }) => isPaid && account_id === id)
        .reduce((sum, { send }) => sum + minor(send.amount), 0n)
      const { available, held } = await operator.balance(id)
      assert.deepEqual([minor(available.amount), minor(held.amount)], [deposits * minor(deposited) - spent, 0n])
    }
  })
}
