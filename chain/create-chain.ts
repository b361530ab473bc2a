import type { Chain, ChainOptions, PollOutcome, PollStatus } from './chain.ts'
import { type Context, createContext, createStopwatch } from './context.ts'
import { createDivergenceCheck } from './divergence.ts'
import { balances, settledEvents } from './history.ts'
import { missingFeatures } from './missing-features.ts'
import { nullIfReverted } from './node/errors.ts'
import { WrongChain } from './node/node.ts'
import { findView, readHeadNumber, readView } from './node/reads.ts'
import { observe } from './observe/observe.ts'
import { recordRecovery, recover } from './recover.ts'
import { readPartnerStatus, settledAmong } from './send/diagnose.ts'
import { estimateFeeWei } from './send/gas.ts'
import { plan } from './send/plan.ts'
import { send } from './send/send.ts'
import { firstFreeSequence } from './sequences.ts'
import { readCursor } from './store/cursor.ts'
import { enqueue } from './store/enqueue.ts'
import { readPollStatus, recordPoll } from './store/poll-status.ts'
import { record } from './store/record.ts'
import { usdcPrice } from './usdc-price.ts'
import { viewBlock, viewTransaction } from './view.ts'

/** All that correctness depends on is in the database. What is in memory only times warnings and saves requests. */
export function createChain(options: ChainOptions): Chain {
  const context = createContext(options)
  const { client, usdc, operator, now } = context
  const stillHead = createStopwatch(now)
  const stalledCursor = createStopwatch(now)
  return {
    verify: () => verify(context),
    missingFeatures: () => missingFeatures(context),
    pollStatus: () => readPollStatus(context),
    recordPoll: (outcome, before) => recordPollAtHead(context, outcome, before),
    partnerStatus: (address) => readPartnerStatus(context, address, 'latest'),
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

/**
 * While USDC has reached the vault and is not confirmed, polling goes on, so that a top-up is not booked an idle
 * interval late.
 */
async function recordPollAtHead(context: Context, outcome: PollOutcome, before: PollStatus): Promise<void> {
  const { db, client, usdc, vault, idleEveryMs } = context
  if (outcome !== 'idle' || !idleEveryMs) return recordPoll(context, outcome, before)
  const [cursor, held] = await Promise.all([readCursor(db), findView(client, usdc, ['balanceOf', vault], 'latest')])
  return recordPoll(context, held === cursor?.vaultUsdc ? 'idle' : 'behind', before)
}

export async function verify({ client, endpoints, usdc, vault, isAnvil }: Context): Promise<{ isAnvil: boolean }> {
  // A node that is down is passed over, but one that serves another chain is an error.
  for (const answer of await Promise.allSettled(endpoints.map((endpoint) => readHeadNumber(endpoint)))) {
    if (answer.status === 'rejected' && answer.reason instanceof WrongChain) throw answer.reason
  }
  const token = await findView(client, vault, ['usdc'], 'latest').catch(nullIfReverted)
  if (token === null) throw new Error(`vault is ${vault}, but there is no SettlementVault at that address.`)
  if (token !== usdc) throw new Error(`usdc is ${usdc}, but the vault holds ${token}.`)
  return { isAnvil: await isAnvil() }
}
