import { percentiles } from './workloads.ts'

const tries = 5

/** The median time, in ms, of each read that could cost more as history grows. */
export async function reads({ stack: { operator } }, [sender]) {
  const now = Date.now()
  const [today, tomorrow] = [now, now + 86_400_000].map((ms) => new Date(ms).toISOString().slice(0, 10))
  const paths = {
    Transfers: '/v1/transfers',
    'Transfers of the last minute': `/v1/transfers?created_after=${new Date(now - 60_000).toISOString()}`,
    'An account’s statement': `/v1/accounts/${sender}/statement`,
    'Trial balance': '/v1/ledger/trial-balance',
    Profit: `/v1/reports/profit?from=${today}&until=${tomorrow}`,
    'Balance sheet': '/v1/reports/balance-sheet',
    Safeguarding: `/v1/reports/safeguarding?as_of=${tomorrow}`,
    Treasury: '/v1/treasury',
  }
  const medians = {}
  for (const [name, path] of Object.entries(paths)) {
    const times = []
    while (times.length < tries) {
      const started = performance.now()
      await operator.get(path)
      times.push(performance.now() - started)
    }
    medians[name] = percentiles(times).p50
  }
  return medians
}
