const search = (text, more = '') => `/console/search?q=${encodeURIComponent(text)}${more}`

/** What stands for `:id`, by the part of the path before it. */
const idsOf = ({ busy, transfer, batch, draft, quote, webhook, adjustment, review, journal, vault, recipient }) => ({
  accounts: busy,
  transfers: transfer.id,
  batches: batch.id,
  'batch-drafts': draft.id,
  drafts: draft.id,
  quotes: quote.id,
  recipients: recipient.id,
  webhooks: webhook.id,
  adjustments: adjustment.id,
  reviews: review.id,
  cases: review.id,
  journals: journal.id,
  tx: transfer.settlement.tx_hash,
  block: transfer.settlement.block_number,
  address: vault,
})

const vaultStatement = '?account=assets:vault&currency=USDC'
const requiredQueries = {
  '/v1/batch-drafts/template.csv': '?rail=mpesa',
  '/console/drafts/template.csv': '?rail=mpesa',
  '/console/ledger/statement': vaultStatement,
}

/** Every GET route is read as it is, unless it has a reason not to be, so a new one needs no entry here. */
export function plainPath(path, subjects) {
  const ids = idsOf(subjects)
  const filled = path.replace(/([\w-]+)\/:id/, (whole, kind) => (kind in ids ? `${kind}/${ids[kind]}` : whole))
  return filled.includes(':') ? undefined : filled + (requiredQueries[path] ?? '')
}

/** The filters that match rarely, or far back. Each is a path, and the key to use if not the operator's. */
export function filteredReads({ quiet, busy, keys, transfer, refunded, batch, webhook, recipient }, middle) {
  const { tx_hash: hash, partner_address: partner } = transfer.settlement
  const [start, lately] = [batch.created_at, new Date(Date.now() - 60_000).toISOString()]
  const today = lately.slice(0, 10)
  return {
    'GET /v1/transfers': {
      'from the middle': `?cursor=${middle.sequence}`,
      completed: '?status=completed',
      refunded: '?status=compensated',
      'the one in review': '?status=in_review',
      'a status that none has': '?status=returned',
      'a quiet account': `?account_id=${quiet}`,
      'a busy account': `?account_id=${busy}`,
      'a busy account, from the middle': `?account_id=${busy}&cursor=${middle.sequence}`,
      'a quiet account’s refunds': `?account_id=${quiet}&status=compensated`,
      'a busy account’s reviews': `?account_id=${busy}&status=in_review`,
      'a busy account’s returns': `?account_id=${busy}&status=returned`,
      'the first batch': `?batch_id=${batch.id}`,
      'a saved recipient': `?recipient_id=${recipient.id}`,
      'an external id': '?external_id=first',
      'the last minute': `?created_after=${lately}`,
      'after the last': `?created_after=${new Date(Date.now() + 3_600_000).toISOString()}`,
      'before the middle': `?created_before=${middle.at}`,
      'before the load': `?created_before=${start}`,
      'a busy account, before the load': `?account_id=${busy}&created_before=${start}`,
    },
    'GET /v1/transfers/:id/journals': { refunded: `/v1/transfers/${refunded.id}/journals` },
    'GET /v1/batches': { 'a quiet account': `?account_id=${quiet}` },
    'GET /v1/events': {
      'batches only': '?subject=batch&limit=20',
      'a quiet account': ['', keys.quiet],
      'a busy account': ['', keys.busy],
    },
    'GET /v1/accounts/:id/statement': {
      'a quiet account': `/v1/accounts/${quiet}/statement`,
      'from the middle': `?cursor=${middle.journal}`,
      'until the middle': `?until=${middle.at}`,
      'before the load': `?until=${start}`,
    },
    'GET /v1/ledger/trial-balance': { 'in the middle': `?as_of=${middle.at}`, 'before the load': `?as_of=${start}` },
    'GET /v1/ledger/export': { 'before the load': `?until=${start}` },
    'GET /v1/reports/profit': { 'from today': `?from=${today}`, 'before the load': `?until=${start}` },
    'GET /v1/reports/balance-sheet': { 'in the middle': `?as_of=${middle.at}` },
    'GET /v1/cases': { resolved: '?status=resolved', 'a kind that none has': '?kind=chain_diverged' },
    'GET /v1/audit-log': { 'one subject': `?subject=${quiet}`, 'before the load': `?until=${start}` },
    'GET /v1/audit-log/export': { 'one subject': `?subject=${quiet}` },
    'GET /v1/webhooks/:id/deliveries': { failed: `/v1/webhooks/${webhook.id}/deliveries?status=failed` },
    'GET /console': { '30 days': '?period=month' },
    'GET /console/transfers': { 'a quiet account': `?account=${quiet}`, refunded: '?status=compensated' },
    'GET /console/transfers/:id': { refunded: `/console/transfers/${refunded.id}` },
    'GET /console/ledger/statement': { 'until the middle': `&until=${middle.at}` },
    'GET /console/tx/:id': { 'not ours': `/console/tx/0x${'1'.repeat(64)}` },
    'GET /console/address/:id': {
      'a partner': `/console/address/${partner}`,
      'a stranger': `/console/address/0x${'1'.repeat(40)}`,
    },
    'GET /console/search': {
      'no match': search('nobody at all'),
      'a common word': search('payroll'),
      'a phone': search('0712 000 004'),
      'an old external id': search('first'),
      'an old receipt, by date': search(transfer.payout.receipt, `&until=${start}`),
      'an id': search(transfer.id),
      'a shortened hash': search(`${hash.slice(0, 10)}…${hash.slice(-4)}`),
    },
  }
}
