import { setTimeout as sleep } from 'node:timers/promises'
import { openSandbox } from '../../gateway/app/sandbox/open-sandbox.ts'
import { idleEveryMsDefault } from '../../gateway/saga/settings.ts'
import { apiAt, order } from '../support/api.ts'
import { startRealisticNode } from '../support/realistic-node.ts'
import { witnessOf } from '../support/witness.ts'

/** A free plan on a full node, behind one URL. It keeps 40 seconds of state before the safe block. */
const habitsFor = (safeBlocks) => ({
  logBlocksMax: 10,
  callsPerSecond: 10,
  refusesOneIn: 10,
  stateBlocks: 200 + safeBlocks,
  lagsOneIn: 7,
  lagBlocks: Math.min(safeBlocks, 3),
  isBase: true,
})

const rails = ['mpesa', 'nip', 'sepa_instant', 'faster_payments']
const clientsAtOnce = 8
const patienceMs = 20 * 60_000

/** Blocks come every 200 ms, as on Base. Transfers are sent one by one, and to several partners. */
export async function runOnLimitedNode({ databaseUrl, transfers, safeBlocks, railCount = rails.length }) {
  let node
  const sandbox = await openSandbox(
    { databaseUrl },
    {
      chain: { dataDir: undefined, blockTimeSeconds: 0.2, slotsInAnEpoch: safeBlocks },
      async rewire(wiring, { rpcUrl }) {
        node = await startRealisticNode(rpcUrl, habitsFor(safeBlocks))
        const chain = { ...wiring.chain, rpcUrls: [node.url], confirmation: 'safe', idleEveryMs: idleEveryMsDefault }
        return { ...wiring, chain }
      },
    },
  )
  try {
    const api = apiAt(sandbox.url, sandbox.keys.operator)
    const startedMs = performance.now()
    const ids = []
    let sent = 0
    async function client() {
      const account = await api.fundedAccount(`${transfers * 200}.00`)
      for (let index = sent++; index < transfers; index = sent++) {
        const body = order({ rail: rails[index % railCount], amount: (20 + (index % 10_000) / 100).toFixed(2) })
        ids.push((await api.post('/v1/transfers', { account_id: account, ...body })).id)
      }
    }
    await Promise.all(Array.from({ length: Math.min(clientsAtOnce, transfers) }, client))
    const isOpen = async () => (await api.get('/v1/transfers?status=processing&limit=1')).data.length > 0
    while (performance.now() - startedMs < patienceMs && (await isOpen())) await sleep(250)
    const seconds = Math.round((performance.now() - startedMs) / 1000)

    const completed = await api.all('/v1/transfers?status=completed')
    const { breaks } = await api.get('/v1/reconciliation')
    const events = await witnessOf(sandbox.chain, api).settled()
    const settledIds = events.map(({ args }) => `tr_${args.transferId.slice(2)}`)
    const callsByMethod = {}
    for (const { method } of node.requests) callsByMethod[method] = (callsByMethod[method] ?? 0) + 1
    return {
      transfers,
      settlements: new Set(events.map(({ transactionHash }) => transactionHash)).size,
      seconds,
      calls: node.requests.length,
      refused: node.refused.length,
      callsByMethod,
      problems: [
        ...(completed.length === transfers ? [] : [`Only ${completed.length} completed.`]),
        ...(`${settledIds.toSorted()}` === `${ids.toSorted()}` ? [] : ['The vault did not settle each exactly once.']),
        ...breaks.map(({ kind, detail }) => `Break ${kind}: ${detail}`),
        ...(await api.all('/v1/cases')).map(({ kind, summary }) => `Case ${kind}: ${summary}`),
      ],
    }
  } finally {
    await sandbox.stop()
    await node.stop()
  }
}
