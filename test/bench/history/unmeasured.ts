const lines = (text) => text.trim().split(/\s*[,\n]\s*/)

/** Why a route, or one use of it, is not measured. */
export const unmeasured = {
  'Gives or checks all history, by nature': lines(`
    GET /v1/ledger/export, GET /console/ledger/export, GET /v1/audit-log/export, GET /console/audit-log/export
    GET /v1/accounts/:id/statement.csv, GET /console/ledger/statement.csv, GET /v1/reconciliation?full=true`),
  'Reads every transfer to find a recipient, or all of a sender’s': ['POST /v1/erasures'],
  'Reconciles, as the task that is measured does': ['GET /v1/reconciliation', 'POST /v1/periods/:id/close'],
  'Is a fixed file': ['GET /console/assets/:name'],
  'Reads the transfers of one batch or draft, and the account’s last 50,000 as a new draft does': lines(`
    POST /v1/batch-drafts/:id/approve, POST /v1/batch-drafts/:id/remove-rows, POST /v1/batches/:id/retry
    POST /v1/batches/:id/repeat`),
  'Reads what is open, and nothing that has ended': lines(`
    POST /v1/pause, POST /v1/resume, POST /v1/rails/:id/pause, POST /v1/rails/:id/resume
    PUT /v1/sanctions-list, POST /v1/sanctions-lists/:id/withdraw, POST /v1/bank-entries/book`),
  'Reads one bank account’s statements, and the entries of those that it withdraws': [
    'POST /v1/bank-statements/:id/withdraw',
  ],
  'Reads no history': ['PUT /v1/rates', 'POST /v1/screenings', 'POST /v1/name-checks'],
  'Deletes one endpoint’s deliveries, of which 30 days are kept': ['DELETE /v1/webhooks/:id'],
  'Finds what it changes by its key': lines(`
    POST /v1/recipients, POST /v1/recipients/import, POST /v1/recipients/:id/name-check
    PATCH /v1/recipients/:id, DELETE /v1/recipients/:id
    POST /v1/accounts, PATCH /v1/accounts/:id, POST /v1/accounts/:id/unfreeze, PUT /v1/accounts/:id/prices
    POST /v1/deposits/:id/reverse, POST /v1/withdrawals/:id/reverse, POST /v1/bank-entries/:id/book
    POST /v1/transfers/:id/cancel, POST /v1/batch-drafts/:id/discard
    POST /v1/webhooks, PATCH /v1/webhooks/:id, POST /v1/webhooks/:id/rotate
    PATCH /v1/accounts/:id/prices, POST /v1/transfers/:id/returns, POST /v1/bank-entries/:id/unbook
    POST /v1/treasury/purchases, POST /v1/treasury/purchases/:id/reverse, POST /v1/treasury/sweeps/:id/reverse
    POST /v1/treasury/sales, POST /v1/treasury/sales/:id/reverse
    POST /v1/adjustments/:id/approve, POST /v1/adjustments/:id/reject
    POST /v1/review-decisions, POST /v1/cases/:id/resolve, POST /v1/keys, POST /v1/keys/:id/revoke`),
  'Finds a payout by its key': ['POST /rails/*', 'PUT /rails/*'],
  'Is a form for an operation of the API': ['POST /console/*'],
}

const named = Object.values(unmeasured).flat()

export const hasReason = (route) =>
  named.some((each) => (each.endsWith('*') ? route.startsWith(each.slice(0, -1)) : each === route))
