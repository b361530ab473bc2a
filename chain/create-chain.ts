import type { Chain, ChainOptions, Look, Watch } from './chain.ts'
import { type Context, createContext, createStopwatch } from './context.ts'
import { createDivergenceCheck } from './divergence.ts'
import { balances, settledEvents } from './history.ts'
import { nullIfReverted } from './node/errors.ts'
import { WrongChain } from './node/node.ts'
import { findView, readHeadNumber, readView } from './node/reads.ts'
import { observe } from './observe/observe.ts'
import { recordRecovery, recover } from './recover.ts'
import { readStanding, settledAmong } from './send/diagnose.ts'
import { estimateFeeWei } from './send/gas.ts'
import { plan } from './send/plan.ts'
import { send } from './send/send.ts'
import { firstFreeSequence } from './sequences.ts'
import { shortcomings } from './shortcomings.ts'
import { readCursor } from './store/cursor.ts'
import { enqueue } from './store/enqueue.ts'
import { record } from './store/record.ts'
import { noteLook, readWatch } from './store/watch.ts'
import { usdcPrice } from './usdc-price.ts'
import { viewBlock, viewTransaction } from './view.ts'

/** What a process keeps in memory only times its warnings and saves it requests: the rest is in the database. */
export function createChain(options: ChainOptions): Chain {
  const context = createContext(options)
  const { client, usdc, operator, now } = context
  const stillHead = createStopwatch(now)
  const stalledCursor = createStopwatch(now)
  return {
    verify: () => verify(context),
    shortcomings: () => shortcomings(context),
    watch: () => readWatch(context),
    noteLook: (look, before) => noteLookAtHead(context, look, before),
    partnerStanding: (address) => readStanding(context, address, 'latest'),
    plan: (partner, payments, options) => plan(context, partner, payments, options),
    enqueue: (tx, call) => enqueue(tx, operator.address, call),
    send: () => send(context, stillHead),
    observe: (options) => observe(context, stalledCursor, options?.awaitsSettlement),
    record,
    divergence: createDivergenceCheck(context),
    recover: (paymentsOf) => recover(context, paymentsOf),
    recordRecovery,
    settledAmong: (payments) => settledAmong(context, payments, 'latest'),
    observedBlock: async (tx) => (await readCursor(tx))?.blockNumber ?? null,
    sequenceCeiling: () => firstFreeSequence(context),
    estimateFeeWei: () => estimateFeeWei(context),
    usdcPrice: () => usdcPrice(context),
    balances: (blockNumber) => balances(context, blockNumber),
    usdcBalanceOf: (address) => readView(client, usdc, ['balanceOf', address], 'latest'),
    settledEvents: (range) => settledEvents(context, range),
    viewTransaction: (hash) => viewTransaction(context, hash),
    viewBlock: (number) => viewBlock(context, number),
  }
}

/** USDC that has arrived but is not confirmed yet is waited for, so that a top-up is not booked a whole interval late. */
async function noteLookAtHead(context: Context, look: Look, before: Watch): Promise<void> {
  const { db, client, usdc, vault, idleEveryMs } = context
  if (look !== 'idle' || !idleEveryMs) return noteLook(context, look, before)
  const [cursor, held] = await Promise.all([readCursor(db), findView(client, usdc, ['balanceOf', vault], 'latest')])
  return noteLook(context, held === cursor?.vaultUsdc ? 'idle' : 'behind', before)
}

export async function verify({ client, endpoints, usdc, vault, isAnvil }: Context): Promise<{ isAnvil: boolean }> {
  // A spare node may be down, but not on another chain.
  for (const answer of await Promise.allSettled(endpoints.map((endpoint) => readHeadNumber(endpoint)))) {
    if (answer.status === 'rejected' && answer.reason instanceof WrongChain) throw answer.reason
  }
  const token = await findView(client, vault, ['usdc'], 'latest').catch(nullIfReverted)
  if (token === null) throw new Error(`vault is ${vault}, but there is no SettlementVault at that address.`)
  if (token !== usdc) throw new Error(`usdc is ${usdc}, but the vault holds ${token}.`)
  return { isAnvil: await isAnvil() }
}
