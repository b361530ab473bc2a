import type { Chain, ChainOptions } from './chain.ts'
import { createContext } from './context.ts'
import { createDivergenceCheck } from './divergence.ts'
import { balances, settledEvents } from './history.ts'
import { readWord } from './node/reads.ts'
import { observe } from './observe/observe.ts'
import { estimateFeeWei } from './send/gas.ts'
import { plan } from './send/plan.ts'
import { send } from './send/send.ts'
import { createStopwatch } from './stopwatch.ts'
import { readCursor } from './store/cursor.ts'
import { enqueue } from './store/enqueue.ts'
import { record } from './store/record.ts'
import { verify } from './verify.ts'
import { viewBlock, viewTransaction } from './view.ts'

/** What a process keeps in memory only times its warnings and saves it requests: the rest is in the database. */
export function createChain(options: ChainOptions): Chain {
  const context = createContext(options)
  const { rpc, usdc, vault, operator, now } = context
  const stillHead = createStopwatch(now)
  const stalledCursor = createStopwatch(now)
  return {
    verify: () => verify(context),
    plan: (partner, payments) => plan(context, partner, payments),
    enqueue: (tx, call) => enqueue(tx, operator.address, call),
    send: () => send(context, stillHead),
    observe: () => observe(context, stalledCursor),
    record,
    divergence: createDivergenceCheck(context),
    observedBlock: async (tx) => (await readCursor(tx))?.blockNumber ?? null,
    sequenceCeiling: async () => Number(await readWord(rpc, vault, ['sequenceCeiling'], 'latest')),
    estimateFeeWei: () => estimateFeeWei(context),
    balances: (blockNumber) => balances(context, blockNumber),
    usdcBalanceOf: (address) => readWord(rpc, usdc, ['balanceOf', address], 'latest'),
    settledEvents: (range) => settledEvents(context, range),
    viewTransaction: (hash) => viewTransaction(context, hash),
    viewBlock: (number) => viewBlock(context, number),
  }
}
