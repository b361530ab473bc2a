import { dayOf } from '../../../gateway/platform/calendar.ts'
import { apiAt, eur, order } from '../../support/api.ts'
import { camt053 } from '../../support/bank.ts'

export const payrollFile = 'name,phone,amount\nAmina Otieno,+254712000001,5000\n'

export const newDraft = (api, account) =>
  api.must('POST', `/v1/batch-drafts?account_id=${account}&rail=mpesa&amount_currency=KES`, undefined, {
    raw: payrollFile,
  })

/** One of everything, made before the load, so that it ends up at the far end of history. */
export async function plantSubjects({ url, operator }) {
  const quiet = await operator.fundedAccount('1000000.00', { name: 'Ida Quiet', external_id: 'quiet' })
  const busy = await operator.fundedAccount('1000000000.00', { limits: { per_day: eur('900000000.00') } })
  const limited = await operator.fundedAccount('1000.00', { limits: { per_transfer: eur('1.00') } })
  const keyOf = async (account) =>
    (
      await operator.post('/v1/keys', {
        name: 'Bound',
        roles: ['client'],
        account_id: account,
        requests_per_second: 1000,
      })
    ).secret
  // This name is always paid, where the rail rejects one in a hundred of the others.
  const transfer = await operator.send(quiet, { name: 'Test Reply Lost', external_id: 'first', reference: 'The first' })
  const refunded = await operator.send(busy, { name: 'Test Rejected' })
  const recipient = await operator.post('/v1/recipients', {
    account_id: busy,
    rail: 'mpesa',
    name: 'Test Reply Lost',
    phone: '+254712000002',
  })
  const toSaved = await operator.post('/v1/transfers', {
    account_id: busy,
    quote: order().quote,
    recipient_id: recipient.id,
  })
  await operator.ended(toSaved.id)
  const inReview = await operator.send(limited)
  const [review] = await operator.openCases(`transfer_id=${inReview.id}`)
  const batch = await operator.post('/v1/batches', { account_id: quiet, transfers: [order(), order()] })
  await operator.get(`/v1/batches/${batch.id}?wait=60`)
  const entries = ['debit', 'credit'].map((direction) => ({
    account: direction === 'debit' ? 'expenses:other' : 'revenue:other',
    direction,
    ...eur('1.00'),
  }))
  // Nothing that the benchmark does is of this type, so the endpoint is never called.
  const webhook = await operator.post('/v1/webhooks', { url, events: ['transfer.returned'], account_id: quiet })
  await operator.must('PATCH', `/v1/webhooks/${webhook.id}`, { enabled: false })
  const statement = camt053({ day: dayOf(new Date()), entries: [{ amount: '12.34', text: 'Whose?' }] })
  await operator.must('POST', '/v1/bank-statements', undefined, { raw: statement })
  const quietKey = await keyOf(quiet)

  return {
    quiet,
    busy,
    keys: { quiet: quietKey, busy: await keyOf(busy) },
    transfer,
    refunded,
    recipient,
    review,
    batch,
    webhook,
    statement,
    entries,
    event: (await apiAt(url, quietKey).get('/v1/events')).data[1],
    journal: (await operator.journals(transfer.id))[0],
    quote: await operator.post('/v1/quotes', order().quote),
    draft: await newDraft(operator, quiet),
    adjustment: await operator.post('/v1/adjustments', { reason: 'For the benchmark.', entries }),
    vault: (await operator.get('/v1/chain')).vault_address,
  }
}

/** Places that are as far into history at every size. */
export async function findMiddle({ sql }, { busy }) {
  const [middle] = await sql`
    select sequence, created_at from gateway.transfer
    where sequence >= (select (min(sequence) + max(sequence)) / 2 from gateway.transfer) order by sequence limit 1`
  const [{ journal }] = await sql`select min(id) as journal from ledger.journal where subject = ${middle.sequence}`
  const [{ last }] = await sql`
    select max(sequence) as last from gateway.transfer
    where account = (select number from gateway.account where id = ${busy.slice(-32)})`
  return { sequence: middle.sequence, at: middle.created_at.toISOString(), journal, lastOfBusy: Number(last) }
}
