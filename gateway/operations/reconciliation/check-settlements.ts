import { type Payment, Pruned, type SettledEvent } from '../../../chain/index.ts'
import { idDigits, idFromUuid } from '../../platform/ids.ts'
import { unmatchedSettlements } from '../../records/chart.ts'
import { amounts, type Finding } from '../../records/reconciliation/break.ts'
import {
  type Blocks,
  type BookedPayment,
  blocksWithSettlements,
  bookedIn,
  type EventMatch,
  matchEvents,
} from '../../records/reconciliation/settled.ts'
import { findForeignPayments } from '../../records/settlements.ts'
import type { Services } from '../services.ts'
import type { Check } from './run.ts'

type ChainServices = Pick<Services, 'db' | 'chain'>
type StoredEvent = Omit<SettledEvent, 'amount'> & { amount: string }

const theChain = 'the chain'

const page = { settlements: 200, transfers: 5_000 }
/** Each settlement costs the node a few calls, and an idle gateway must stay within a small plan. */
const slice = { settlements: 20, transfers: 2_000 }
const brokenBlocksPerRun = 10
/** The smallest cap that nodes put on a request for logs. */
const blocksPerRequest = 10

/**
 * Checks `Settled` events up to `block` against their transfers, and settled transfers against their events. Only a full
 * run reads blocks in which no settlement is booked: an event there would have left the vault short of its books.
 */
export async function checkSettlements(services: ChainServices, block: number, check: Check): Promise<void> {
  const { db } = services
  const { checkpoint } = check
  await judgeAgain(services, check)
  check.mend(({ at = 0 }) => at > block)
  if (check.full) return readEveryBlock(services, block, check)

  const checked = Math.min(checkpoint.block, block)
  const broken = [...new Set(check.openBreaks().map(({ at }) => at as number))].slice(-brokenBlocksPerRun)
  for (checkpoint.block = checked; checkpoint.block < block && !check.isOutOfTime(theChain); ) {
    const blocks = await blocksWithSettlements(db, { fromBlock: checkpoint.block + 1, toBlock: block }, page)
    for (const range of clustersOf(blocks)) {
      await compare(services, range, check)
      checkpoint.block = range.toBlock
    }
    if (blocks.length === 0) checkpoint.block = block
  }

  const old = await blocksWithSettlements(db, { fromBlock: checkpoint.oldBlock + 1, toBlock: checked }, slice)
  for (const range of clustersOf([...old, ...broken])) await compare(services, range, check)
  const rest = { fromBlock: (old.at(-1) ?? checked) + 1, toBlock: checked }
  const isPassOver = (await blocksWithSettlements(db, rest, { settlements: 1, transfers: 1 })).length === 0
  checkpoint.oldBlock = isPassOver ? -1 : rest.fromBlock - 1
}

async function readEveryBlock(services: ChainServices, block: number, check: Check): Promise<void> {
  for (let fromBlock = 0; fromBlock <= block && !check.isOutOfTime(theChain); ) {
    const blocks = await blocksWithSettlements(services.db, { fromBlock, toBlock: block }, page)
    const toBlock = blocks.at(-1) ?? block
    const events = await readEvents(services, { fromBlock, toBlock }, check)
    if (events) await judgeBlocks(services, { fromBlock, toBlock }, events, check)
    // The node has pruned the start of the range, but may still have its later blocks.
    else for (const range of clustersOf(blocks)) await compare(services, range, check)
    fromBlock = toBlock + 1
  }
  check.checkpoint.block = block
}

function clustersOf(blocks: number[]): Blocks[] {
  const clusters: Blocks[] = []
  for (const block of blocks.toSorted((a, b) => a - b)) {
    const last = clusters.at(-1)
    if (last && block - last.toBlock < blocksPerRequest) last.toBlock = block
    else clusters.push({ fromBlock: block, toBlock: block })
  }
  return clusters
}

const compare = async (services: ChainServices, range: Blocks, check: Check): Promise<void> =>
  judgeBlocks(services, range, await readEvents(services, range, check), check)

/** Null if the node has pruned them. Block 0 stands for where the books were opened. */
async function readEvents({ chain }: ChainServices, range: Blocks, check: Check): Promise<SettledEvent[] | null> {
  const pages: SettledEvent[][] = []
  const { fromBlock, toBlock } = range
  try {
    for await (const events of chain.settledEvents(fromBlock ? range : { toBlock })) pages.push(events)
    return pages.flat()
  } catch (error) {
    if (!(error instanceof Pruned)) throw error
    skipPruned(toBlock, check)
    return null
  }
}

function skipPruned(block: number, check: Check): void {
  const detail = `The node no longer has the logs of old blocks, such as ${block}. The vault was asked whether it paid those transfers, but their amounts were not compared.`
  check.skip({ source: theChain, reason: 'pruned', detail })
}

async function judgeBlocks(
  services: ChainServices,
  range: Blocks,
  events: SettledEvent[] | null,
  check: Check,
): Promise<void> {
  const matches = await matchEvents(services.db, events ?? [])
  const seen = new Set<string>()
  const findings = (events ?? []).flatMap((event, index) => {
    const match = matches.get(index)
    const isFirst = !seen.has(match?.sequence ?? '')
    if (match) seen.add(match.sequence)
    return judge(event, match, isFirst) ?? []
  })
  const unseen = await bookedIn(services.db, range, [...seen])
  const { missing, isComplete } = await tellMissingFromPruned(services, unseen, events, check)

  // A break that rests on an event stands while that event cannot be read again.
  const placed = await withAccounts(services, findings)
  check.mend(({ at = -1, said }) => at >= range.fromBlock && at <= range.toBlock && (isComplete || !said))
  for (const finding of placed) check.report(finding)
  for (const { id, usdc, block } of missing) {
    const detail = 'The transfer is booked as settled, but the vault has no event for it.'
    const transfer = { transferId: idFromUuid('tr', id), at: Number(block) }
    check.report({ kind: 'settlement_missing', ...transfer, detail, amounts: amounts('USDC', usdc, 0n) })
  }
}

/**
 * Some nodes answer for a pruned block with no logs and no error, which looks like a missing event. Such a node has no
 * receipt for the transaction either, and in that case the vault is asked whether it paid the transfer.
 */
async function tellMissingFromPruned(
  { chain }: ChainServices,
  unseen: BookedPayment[],
  events: SettledEvent[] | null,
  check: Check,
): Promise<{ missing: BookedPayment[]; isComplete: boolean }> {
  const served = new Set(events?.map(({ txHash }) => txHash))
  for (const hash of new Set(events ? unseen.map(({ hash }) => hash) : [])) {
    if (served.has(hash)) continue
    const view = await chain.viewTransaction(hash).catch((error: unknown) => {
      if (!(error instanceof Pruned)) throw error
    })
    if (view?.block) served.add(hash)
  }
  const unserved = unseen.filter(({ hash }) => !served.has(hash))
  const paid = new Set(await chain.settledAmong(unserved.map(paymentOf)))
  const pruned = unserved.find(({ sequence }) => paid.has(Number(sequence)))
  if (pruned) skipPruned(Number(pruned.block), check)
  return {
    missing: unseen.filter(({ sequence }) => !paid.has(Number(sequence))),
    isComplete: events !== null && !pruned,
  }
}

const paymentOf = ({ id, sequence, usdc }: BookedPayment): Payment => ({
  transferId: `0x${idDigits(idFromUuid('tr', id))}`,
  sequence: Number(sequence),
  amount: BigInt(usdc),
})

/** Compares the stored events of earlier breaks with the books as they are now. It makes no call to the node. */
async function judgeAgain({ db }: ChainServices, check: Check): Promise<void> {
  const stored = check.openBreaks().flatMap(({ said }) => (said as StoredEvent | undefined) ?? [])
  const events = stored.map((event) => ({ ...event, amount: BigInt(event.amount) }))
  const matches = await matchEvents(db, events)
  const findings = events.flatMap((event, index) => judge(event, matches.get(index), true) ?? [])
  const placed = await withAccounts({ db }, findings)
  check.mend(({ said }) => said !== undefined)
  for (const finding of placed) check.report(finding)
}

/** Names the account in which an event's USDC waits, if the books have it at all. Only that can be written off. */
async function withAccounts({ db }: Pick<ChainServices, 'db'>, findings: Finding[]): Promise<Finding[]> {
  const foreign = await findForeignPayments(
    db,
    findings.map(({ transferId }) => ({ id: transferId as string })),
  )
  return findings.map((finding) => {
    const isWaiting = finding.amounts?.expected.amount === 0n && foreign.has(finding.transferId as string)
    return isWaiting ? { ...finding, particulars: { account: unmatchedSettlements } } : finding
  })
}

function judge(event: SettledEvent, match: EventMatch | undefined, isFirst: boolean): Finding | undefined {
  const finding = (kind: Finding['kind'], expected: bigint | string, fault: string): Finding => ({
    kind,
    transferId: `tr_${idDigits(event.transferId)}`,
    about: `${event.txHash}:${event.logIndex}`,
    detail: `The vault paid ${event.partner} for this transfer in ${event.txHash}, ${fault}.`,
    amounts: amounts('USDC', expected, event.amount),
    at: event.blockNumber,
    said: { ...event, amount: String(event.amount) } satisfies StoredEvent,
  })
  if (!match) return finding('settlement_unknown', 0n, 'but the database has no such transfer')
  if (!match.booked && !(match.awaited && isFirst)) {
    return finding('settlement_differs', 0n, 'but that payment is not booked to it')
  }
  if (BigInt(match.usdc) !== event.amount) return finding('settlement_differs', match.usdc, 'but not its amount')
  return undefined
}
