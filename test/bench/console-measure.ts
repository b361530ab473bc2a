import { signIn } from '../console/visitor.ts'

const samples = 7
const mebibyte = 2 ** 20

async function pagesOf(api) {
  const [account] = (await api.get('/v1/accounts')).data
  const [newest] = (await api.get('/v1/transfers?status=completed&limit=1')).data
  const [oldest] = (await api.get('/v1/transfers?cursor=2&limit=1')).data
  const [unwound] = (await api.get('/v1/transfers?status=compensated&limit=1')).data
  const { tx_hash, block_number, partner_address } = oldest.settlement
  const search = (text) => `/search?${new URLSearchParams({ q: text })}`
  return {
    Overview: '',
    Transfers: '/transfers',
    'Transfers by status': '/transfers?status=compensated',
    Transfer: `/transfers/${newest.id}`,
    'Transfer, unwound': `/transfers/${unwound.id}`,
    Settlements: '/settlements',
    Transaction: `/tx/${tx_hash}`,
    Block: `/block/${block_number}`,
    Vault: `/address/${(await api.get('/v1/chain')).vault_address}`,
    Partner: `/address/${partner_address}`,
    'Trial balance': '/ledger',
    'Trial balance, past': `/ledger?as_of=${newest.created_at}`,
    'Vault’s statement': '/ledger/statement?account=assets:vault&currency=USDC',
    Accounts: '/accounts',
    'Account and statement': `/accounts/${account.id}`,
    Profit: '/profit',
    Cases: '/cases',
    Reconciliation: '/reconciliation',
    'Audit log': '/audit-log',
    'Send form': '/send',
    'Search: id': search(oldest.id),
    'Search: hash': search(tx_hash),
    'Search: reference': search(oldest.reference),
    'Search: phone': search(oldest.recipient.phone.replace('+254', '0')),
    'Search: receipt': search(oldest.payout.receipt),
    'Search: common name': search('otieno'),
    'Search: no match': search('nobody'),
  }
}

/** From the request to the last byte, redirects included, after one request to warm up. */
export async function timePages({ url, keys }, api) {
  const visitor = await signIn(url, keys.auditor)
  const rows = {}
  for (const [name, path] of Object.entries(await pagesOf(api))) {
    const times = []
    for (let sample = 0; sample <= samples; sample++) {
      const started = performance.now()
      const { status } = await visitor.follow(path)
      if (status !== 200) throw new Error(`${path} answered ${status}.`)
      if (sample > 0) times.push(Math.round(performance.now() - started))
    }
    times.sort((a, b) => a - b)
    rows[name] = { 'median ms': times[Math.floor(samples / 2)], 'slowest ms': times.at(-1) }
  }
  return rows
}

function liveMebibytes() {
  globalThis.gc()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return Math.round((heapUsed + arrayBuffers) / mebibyte)
}

/** Downloads an export, and reads this process's live memory, the gateway's included, after every 10 MiB. */
export async function measureExport({ url, keys }, format) {
  const before = liveMebibytes()
  const started = performance.now()
  const headers = { authorization: `Bearer ${keys.auditor}` }
  const response = await fetch(`${url}/v1/ledger/export?format=${format}`, { headers })
  const live = []
  let bytes = 0
  for await (const chunk of response.body) {
    bytes += chunk.length
    if (bytes > live.length * 10 * mebibyte) live.push(liveMebibytes())
  }
  return {
    'file MiB': Math.round(bytes / mebibyte),
    seconds: Math.round((performance.now() - started) / 1000),
    'live MiB before': before,
    'at most': Math.max(...live),
    'at the end': live.at(-1),
  }
}
