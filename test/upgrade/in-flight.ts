// Version 3's circuit breaker does not let `before.ts` hold transfers still by an outage. So this leaves transfers waiting
// for the chain, a provider and a person, with their jobs, the summaries and reconciliation's checkpoint.
import assert from 'node:assert/strict'
import { apiAt } from '../support/api.ts'
import { watch } from './before.ts'
import { type Deployment, prompt } from './deployments.ts'
import { current, outputOf, type Version } from './versions.ts'

export async function upgradeInFlight(deployment: Deployment, old: Version, check) {
  const gateway = await deployment.start(old)
  const api = apiAt(deployment.url, deployment.operatorKey)
  const account = await api.fundedAccount()
  const ids = {}
  const { reaches, pendingAtRail, settlementSent } = watch(deployment, api, ids)
  async function send(label, name?) {
    ids[label] = (await api.submit(account, { name })).id
  }
  const breaksFound = async (version) => JSON.parse(await outputOf(deployment.reconcile(version))).breaks

  await send('completed')
  await send('refunded', 'Test Rejected')
  await send('inReview', 'Test Sanctioned')
  await send('pending', 'Test Pending')
  await reaches('completed', 'completed')
  await reaches('refunded', 'compensated')
  await reaches('inReview', 'in_review')
  await pendingAtRail('pending')
  assert.deepEqual(await breaksFound(old), [])
  await deployment.setMining(false)
  await send('settling')
  await settlementSent('settling')
  const paths = [`/v1/transfers/${ids.completed}`, `/v1/transfers/${ids.refunded}`, '/v1/events?limit=1000']
  const readAll = () => Promise.all(paths.map((path) => api.get(path)))
  const [completed, refunded, events] = await readAll()
  await gateway.signal('SIGKILL')

  const upgraded = await deployment.start(current)
  await check('ended transfers and past events are as they were', async () => {
    const now = await readAll()
    const asNow = (transfer) => ({ ...transfer, purpose: null, source_of_funds: null, recipient_id: null })
    assert.deepEqual(
      [now[0], now[1], now[2].data.slice(0, events.data.length)],
      [asNow(completed), asNow(refunded), events.data.map((event) => ({ ...event, data: asNow(event.data) }))],
    )
  })
  await check('open transfers complete, and each is paid once', async () => {
    await deployment.setMining(true)
    const [review] = await api.openCases('kind=review')
    await api.post(`/v1/cases/${review.id}/resolve`, { decision: 'approve', reason: 'Another person.' })
    for (const label of ['settling', 'inReview']) await reaches(label, 'completed')
    await deployment.pay([ids.pending])
    await prompt(deployment.url, 'mpesa', ids.pending)
    await reaches('pending', 'completed')
    const paid = (await deployment.railRecords()).filter(({ status }) => status === 'paid')
    assert.deepEqual(
      paid.map(({ transferId }) => transferId).sort(),
      [ids.completed, ids.settling, ids.inReview, ids.pending].sort(),
    )
  })
  await check('reconciliation goes on from its checkpoint, and is clean', async () =>
    assert.deepEqual(await breaksFound(current), []),
  )
  await upgraded.signal('SIGTERM')
}
