import pLimit from 'p-limit'
import { parseGwei, parseTransaction } from 'viem'
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest'
import { startGateway } from '../../gateway/app/start.ts'
import { listen } from '../../gateway/platform/listen.ts'
import { chainTask } from '../../gateway/saga/queues.ts'
import { apiAt, order } from '../support/api.ts'
import { outsideWorld } from '../support/chain-rig.ts'
import { startRealisticNode } from '../support/realistic-node.ts'
import { startRpcProxy } from '../support/rpc-proxy.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { startTurnstile } from '../support/turnstile.ts'
import { minor, witnessOf } from '../support/witness.ts'

export const feeCeilingWei = parseGwei('15')

export const kindsOf = (journals) => journals.map(({ kind }) => kind)

/** What the chain and the rails say became of transfers. */
const verdicts = (rig) => ({
  railRecords: async (transferId) => (await rig.simulator.payouts({ transferId, limit: 10 })).records,
  async expectPaidOnce(...transfers) {
    for (const { id } of transfers) {
      const { settlement } = await rig.reaches(id, 'completed')
      expect(await rig.settled(id)).toMatchObject([
        { transactionHash: settlement.tx_hash, args: { amount: minor(settlement.amount.amount) } },
      ])
      expect(await rig.railRecords(id)).toMatchObject([{ status: 'paid' }])
    }
  },
  /** For a transfer that was its account's only one. */
  async expectRefunded({ id, account_id }, code, { settlements = 0 } = {}) {
    expect((await rig.reaches(id, 'compensated')).failure.code).toBe(code)
    expect(await rig.settled(id)).toHaveLength(settlements)
    expect((await rig.railRecords(id)).filter(({ status }) => status === 'paid')).toEqual([])
    expect(await rig.balance(account_id)).toMatchObject({ posted: { amount: '10000.00' }, held: { amount: '0.00' } })
  },
  async expectAllInOrder() {
    expect((await rig.get('/v1/reconciliation')).breaks).toEqual([])
    await rig.expectBooksTrue()
    rig.services.jobs.runNow('barred-partners')
    await rig.until(() => rig.openCases()).toEqual([])
  },
})

const steps = (rig) => ({
  /** As `expect.poll`, and it spares the gateway the wait for its next look at the chain. */
  until: (read) =>
    expect.poll(() => {
      rig.services.jobs.runNow(chainTask)
      return read()
    }),
  transfer: (id) => rig.get(`/v1/transfers/${id}`),
  async reaches(id, status) {
    await rig.until(() => rig.transfer(id)).toMatchObject({ status })
    return rig.transfer(id)
  },
  /** A transfer from an account of its own. */
  begin: async (options?) => rig.submit(await rig.fundedAccount(), options),
  /** Gives the transfer once its settlement has a nonce. */
  async beginSettling(options?) {
    const transfer = await rig.begin(options)
    await rig.until(() => rig.eventsOf(transfer)).toContain('settle submitted')
    return transfer
  },
  /** Transfers that settle in one call. */
  async beginCohort(size) {
    const transfers = Array.from({ length: size }, () => order())
    const batch = await rig.post('/v1/batches', { account_id: await rig.fundedAccount(), transfers })
    return batch.transfer_ids.map((id) => ({ id }))
  },
  eventsOf: async ({ id }) => (await rig.transfer(id)).timeline.map(({ step, event }) => `${step} ${event}`),
  /** The different transactions that the gateway has broadcast in this test, oldest first. */
  broadcasts() {
    const sends = rig.proxy.requests.filter(({ method }) => method === 'eth_sendRawTransaction')
    return [...new Set(sends.map(({ params }) => params[0]))].map((raw) => ({ raw, ...parseTransaction(raw) }))
  },
  /** Lets the gateway sign a settlement, and keeps that from the chain until `release`. */
  async holdSigned(begin = () => rig.begin()) {
    const release = rig.proxy.dropSends()
    const before = rig.broadcasts().length
    const begun = await begin()
    await rig.until(() => rig.broadcasts().length).toBeGreaterThan(before)
    return { begun, release, signed: rig.broadcasts()[before] }
  },
  /** Waits until the gateway has looked at the chain `count` more times. */
  async rounds(count = 2) {
    const looks = () => rig.proxy.requests.filter(({ params }) => params[0] === rig.confirmation && params[1] === false)
    const before = looks().length
    await rig.until(() => looks().length).toBeGreaterThan(before + count)
  },
  async feePaid(hash) {
    const { gasUsed, effectiveGasPrice } = await rig.node.getTransactionReceipt({ hash })
    return gasUsed * effectiveGasPrice
  },
  feesBooked: async ({ id }) =>
    (await rig.journals(id))
      .filter(({ kind }) => kind === 'network_fee')
      .map(({ memo, entries }) => ({ hash: memo, wei: minor(entries[0].amount) })),
  resolve: ({ id }, decision) => rig.request('POST', `/v1/cases/${id}/resolve`, { decision, reason: 'Checked.' }),
})

/**
 * One gateway for a file, on a bare Anvil behind a proxy for faults, behind a node with a provider's `habits`. The
 * sender's clock moves only by `pass`, so that a slow machine causes no bump. `prepare(rig)` runs before the gateway
 * starts, `sender` changes its `ChainOptions`, `reorgs` gives the rig a `reorg` that no call of the gateway's overlaps,
 * and the other options are `startTestSandbox`'s.
 */
export function useFaultRig({
  confirmation = 'latest',
  chain = {},
  habits = {},
  sender: changes = {},
  prepare = undefined,
  reorgs = false,
  ...options
} = {}) {
  const rig = { confirmation }
  let nowMs = Date.now()
  let sandbox
  let stopGateway
  let turnstile
  let ownConnection

  async function rewire(wiring, local) {
    if (reorgs) {
      const inTurn = pLimit(1)
      turnstile = await startTurnstile(local.rpcUrl, inTurn)
      rig.reorg = (depth) => inTurn(() => rig.rpc('anvil_reorg', depth, []))
    }
    const anvilUrl = turnstile?.url ?? local.rpcUrl
    Object.assign(rig, { chain: local, proxy: await startRpcProxy(anvilUrl) })
    rig.provider = await startRealisticNode(rig.proxy.url, habits, anvilUrl)
    await prepare?.(rig)
    const sender = {
      rpcUrls: [rig.provider.url],
      confirmation,
      feePerGasMaxWei: feeCeilingWei,
      now: () => new Date(nowMs),
      ...changes,
    }
    rig.wiring = { ...wiring, chain: { ...wiring.chain, ...sender } }
    return rig.wiring
  }

  /** Starts a new gateway on the same chain and rails, with nothing of the last one's memory. */
  async function startAgain(connection = rig.wiring.connection) {
    const { services, url, stop } = await startGateway({ ...rig.wiring, connection }, await listen('127.0.0.1', 0))
    const api = apiAt(url, sandbox.keys.operator)
    Object.assign(rig, { services, url }, api, witnessOf(rig.chain, api), outsideWorld(rig.chain))
    stopGateway = stop
  }

  /** Moves the gateway to the database that `open` connects to. The rails keep their records where they were. */
  async function switchTo(open) {
    await stopGateway()
    await ownConnection?.close()
    ownConnection = await open()
    await startAgain(ownConnection)
  }

  beforeAll(async () => {
    sandbox = await startTestSandbox({
      partnersRepay: false,
      ...options,
      chain: { dataDir: undefined, ...chain },
      rewire,
    })
    stopGateway = () => sandbox.services.jobs.stop()
    Object.assign(rig, sandbox, outsideWorld(sandbox.chain), verdicts(rig), steps(rig), {
      startAgain,
      switchTo,
      stopGateway: () => stopGateway(),
      pass(ms) {
        nowMs += ms
      },
    })
  })
  beforeEach(() => {
    rig.proxy.requests.length = 0
  })
  afterEach(async () => {
    rig.proxy.heal()
    await rig.node.setAutomine(true)
  })
  afterAll(async () => {
    await stopGateway?.()
    await ownConnection?.close()
    await sandbox?.stop()
    await Promise.all([rig.provider?.stop(), rig.proxy?.stop(), turnstile?.stop()])
  })
  return rig
}
