import { sentThatDay } from '../../../gateway/records/screenings.ts'
import { loadTransfers } from '../../../gateway/records/transfers/store.ts'
import { eur, order } from '../../support/api.ts'
import { newDraft } from './subjects.ts'

/** The writes that look at what is stored. Each can be repeated. */
export function writes(api, { quiet, busy, batch, webhook, event, statement, entries }) {
  let count = 0
  const unique = () => `${Date.now()}-${count++}`
  const funding = (kind) => () =>
    api.post(`/v1/accounts/${busy}/${kind}`, { ...eur('1.00'), bank_reference: unique(), allow_duplicate: true })
  const replay = (body) => () => api.post(`/v1/webhooks/${webhook.id}/replay`, body)
  return {
    'POST /v1/quotes': { '': () => api.post('/v1/quotes', order().quote) },
    'POST /v1/transfers': { 'a busy account': () => api.submit(busy, { external_id: unique() }) },
    'POST /v1/batches': {
      'a busy account': () => api.post('/v1/batches', { account_id: busy, transfers: [order(), order()] }),
    },
    'POST /v1/batch-drafts': { 'a busy account': () => newDraft(api, busy) },
    'POST /v1/batches/:id/cancel': { '': () => api.post(`/v1/batches/${batch.id}/cancel`, {}) },
    'POST /v1/accounts/:id/deposits': { '': funding('deposits') },
    'POST /v1/accounts/:id/withdrawals': { '': funding('withdrawals') },
    'POST /v1/bank-statements': {
      '': () => api.must('POST', '/v1/bank-statements?dry_run=true', undefined, { raw: statement }),
    },
    'POST /v1/adjustments': { '': () => api.post('/v1/adjustments', { reason: unique(), entries }) },
    'POST /v1/treasury/sweeps': { '': () => api.post('/v1/treasury/sweeps', eur('0.01')) },
    'POST /v1/webhooks/:id/replay': {
      'an old event': replay({ event_id: event.id }),
      'before the load': replay({ since: '2020-01-01T00:00:00Z', until: batch.created_at }),
      'what has failed': replay({}),
    },
    'POST /v1/accounts/:id/freeze': {
      'and unfreeze': async () => {
        for (const action of ['freeze', 'unfreeze'])
          await api.post(`/v1/accounts/${quiet}/${action}`, { reason: 'Why' })
      },
    },
  }
}

/** It runs inside a saga's job, which a request cannot time. */
export async function dailyLimit({ db }, { lastOfBusy }) {
  const cohort = await loadTransfers(db, [lastOfBusy])
  return () => sentThatDay(db, cohort)
}
