import { once } from 'node:events'
import { createServer, get } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { signIn } from '../../console/visitor.ts'
import { order } from '../../support/api.ts'
import { camt053 } from '../../support/bank.ts'
import { workbook } from '../../support/workbook.ts'
import { openCaller, whileWatched } from './watch.ts'

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const atOnce = (count, work) => Promise.all(times(count, work))

const metadata = Object.fromEntries(times(20, (index) => [`${index}`.padEnd(40, 'k'), 'v'.repeat(500)]))
const phone = (index) => `0712${100_000 + index}`
const payroll = [['Name', 'Phone', 'Amount (KES)'], ...times(20_000, (index) => ['Amina Otieno', phone(index), 2_000])]

/** The largest of each thing that a caller may do, one kind after another, while another account sends one transfer at a time. */
export async function heavy({ stack, say }) {
  const [{ account }, bystander] = [await openCaller(stack), await openCaller(stack)]
  const results = []
  for (const [name, prepare] of Object.entries(kinds)) {
    say(`heavy: ${name}`)
    const work = await prepare(stack, account)
    results.push({ name, ...(await whileWatched(stack, bystander, 'max', work)) })
  }
  return results
}

/** Each prepares its input, and gives the work that is watched. */
const kinds = {
  '32 webhooks of all events': (stack, account) => webhooks(stack, account, 32, {}),
  '1,000 webhooks of one account': (stack, account) => webhooks(stack, account, 1_000, { account_id: account }),

  async 'answers that nobody reads'({ url, clientKey, operatorKey }, account) {
    const { cookie } = await signIn(url, operatorKey)
    const as = (key) => ({ authorization: `Bearer ${key}` })
    const ask = (path, headers) => once(get(url + path, { agent: false, headers }), 'response')
    return async () => {
      const unread = await Promise.all([
        atOnce(30, () => ask(`/v1/transfers?account_id=${account}&limit=1000`, as(clientKey))),
        atOnce(200, () => ask('/v1/ledger/export', as(operatorKey))),
        atOnce(200, () => ask('/console/search?q=Amina', { cookie })),
      ])
      await sleep(3_000)
      for (const answer of unread.flat(2)) answer.destroy()
      const failed = unread.flat(2).find(({ statusCode }) => ![200, 429, 503].includes(statusCode))
      if (failed) throw new Error(`${failed.req.path} answered ${failed.statusCode}.`)
    }
  },

  'payrolls of 20,000 rows'({ client }, account) {
    const files = [payroll.map((row) => row.join()).join('\n'), workbook({ name: 'March', rows: payroll })]
    const upload = (raw) => client.post(`/v1/batch-drafts?account_id=${account}&rail=mpesa`, undefined, { raw })
    return async () => void (await Promise.all([...files, ...files].map(upload)))
  },

  async '40 cancels of a batch of 5,000'({ client }, account) {
    const id = await sendPending(client, account)
    return async () => void (await atOnce(40, () => client.post(`/v1/batches/${id}/cancel`, {})))
  },

  async 'cancels of 8 batches of 5,000'({ client }, account) {
    const ids = await atOnce(8, () => sendPending(client, account))
    return async () => void (await Promise.all(ids.map((id) => client.post(`/v1/batches/${id}/cancel?wait=120`, {}))))
  },

  async '40 replays of 90,000 events'({ client }, account) {
    const since = new Date()
    for (let batches = 0; batches < 9; batches++) {
      const { id } = await sendBatch(client, account, () => order({ rail: 'sepa_instant' }))
      await client.get(`/v1/batches/${id}?wait=30`)
    }
    const receiver = await startReceiver()
    const { id } = await client.post('/v1/webhooks', { url: `${receiver.url}/hangs` })
    return async () => {
      await atOnce(40, () => client.post(`/v1/webhooks/${id}/replay`, { since })).finally(receiver.stop)
      await client.must('DELETE', `/v1/webhooks/${id}`)
    }
  },

  '16 full reconciliations':
    ({ operator }) =>
    async () =>
      void (await atOnce(16, () => operator.get('/v1/reconciliation?full=true'))),

  'a statement of 60,000 entries': (stack) => statement(stack, { entries: times(60_000, () => ({ amount: '1.00' })) }),

  'a statement entry of 99,000 parts': (stack) =>
    statement(stack, { iban: 'PARTS', entries: [{ amount: '99000.00' }] }, (xml) =>
      xml.replace(/<TxDtls>.*<\/TxDtls>/, '<TxDtls><Amt Ccy="EUR">1</Amt></TxDtls>'.repeat(99_000)),
    ),
}

const sendBatch = (client, account, row) =>
  client.post('/v1/batches', { account_id: account, transfers: times(5_000, row) })

/** Gives the id of a batch whose payouts are all with the provider, which has paid none. */
async function sendPending(client, account) {
  const { id, transfer_ids } = await sendBatch(client, account, () =>
    order({ rail: 'sepa_instant', name: 'Test Pending' }),
  )
  const isSubmitted = ({ step, event }) => step === 'payout' && event === 'submitted'
  while (!(await client.get(`/v1/transfers/${transfer_ids.at(-1)}`)).timeline.some(isSubmitted)) await sleep(500)
  await sleep(3_000)
  return id
}

async function startReceiver() {
  const server = createServer((request, response) => request.url === '/answers' && response.end())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() }
}

/** Half of them answer at once, and half never. They are deleted after a while, since the events would take an hour. */
async function webhooks({ client }, account, count, fields) {
  const receiver = await startReceiver()
  const ids = []
  for (let index = 0; index < count; index++) {
    const url = `${receiver.url}/${index % 2 ? 'answers' : 'hangs'}`
    ids.push((await client.post('/v1/webhooks', { url, ...fields })).id)
  }
  const transfers = times(700, () => ({ ...order(), metadata }))
  return async () => {
    try {
      await client.post('/v1/batches', { account_id: account, transfers })
      await sleep(20_000)
      for (const id of ids) await client.must('DELETE', `/v1/webhooks/${id}`)
    } finally {
      receiver.stop()
    }
  }
}

function statement({ operator }, content, edit = (xml) => xml) {
  const raw = Buffer.from(edit(camt053({ day: new Date().toISOString().slice(0, 10), ...content })))
  return async () => void (await operator.post('/v1/bank-statements', undefined, { raw }))
}
