import type { Hash } from 'viem'
import type { TransactionView } from '../../../chain/index.ts'
import { type Journal, journalsOf, type Money, money } from '../../../ledger/index.ts'
import { idDigits } from '../../platform/ids.ts'
import { gas, gasSpent, vault } from '../../records/chart.ts'
import { journalsNaming } from '../../records/journals.ts'
import { findSettlement, paymentsOf, type Settlement } from '../../records/settlements.ts'
import type { Settings } from '../../saga/settings.ts'
import type { Services } from '../services.ts'
import { askNode, type NodeAnswer } from './ask-node.ts'

/** What the books say about one transaction. */
interface BookedTransaction {
  settlement: Settlement | undefined
  /** What each transfer's `settle` journal took from the vault, by transfer id. */
  payments: Map<string, bigint>
  /** The journals that name the transaction itself: its gas, or money that it moved outside the saga. */
  journals: Journal[]
}

interface BothSides {
  answer: NodeAnswer<TransactionView>
  /** Undefined while the node is down. */
  view: TransactionView | undefined
  booked: BookedTransaction
}

export async function readBothSides(
  services: Pick<Services, 'db' | 'chain' | 'chart' | 'settings'>,
  hash: Hash,
): Promise<BothSides> {
  async function read(): Promise<BothSides> {
    const answer = await askNode(services.chain.viewTransaction(hash))
    const view = answer.kind === 'answered' ? answer.value : undefined
    return { answer, view, booked: await readBookedTransaction(services, hash, view) }
  }
  const first = await read()
  // One that was mined and booked between the two reads would look like a mismatch, so both are read again.
  return first.view?.status === 'pending' && first.booked.settlement?.txHash ? read() : first
}

async function readBookedTransaction(
  services: Pick<Services, 'db' | 'chart' | 'settings'>,
  hash: Hash,
  view: TransactionView | undefined,
): Promise<BookedTransaction> {
  const { db, chart, settings } = services
  const settlement = await findSettlement(db, hash, view?.id)
  const others =
    !settlement || settlement.status === 'foreign' ? await journalsNaming(db, Object.keys(settings.partners), hash) : []
  return {
    settlement,
    payments: settlement ? await paymentsOf(db, chart, settlement) : new Map(),
    journals: await journalsOf(db, { ids: [...others, ...(settlement?.feeJournal ? [settlement.feeJournal] : [])] }),
  }
}

export type Figure = Money | string | number | null

/** One figure as each side has it. Null means that the side has none; undefined, that it cannot say yet. */
export interface Comparison {
  name: string
  chain: Figure | undefined
  ledger: Figure | undefined
}

export type Agreement = 'match' | 'mismatch' | 'unbooked' | 'unchecked'

export function agreementOf({ chain, ledger }: Comparison): Agreement {
  if (chain === undefined) return 'unchecked'
  if (ledger === undefined) return 'unbooked'
  return plain(chain) === plain(ledger) ? 'match' : 'mismatch'
}

const plain = (figure: Figure): unknown => {
  if (typeof figure === 'string') return figure.toLowerCase()
  return typeof figure === 'number' ? figure : figure?.amount
}

const sum = (amounts: bigint[]): bigint => amounts.reduce((total, amount) => total + amount, 0n)

const debitsTo = (name: string, journals: Journal[]): bigint =>
  sum(
    journals
      .flatMap((journal) => journal.entries.filter(({ account }) => account === name))
      .map(({ direction, amount }) => (direction === 'debit' ? amount.amount : -amount.amount)),
  )

const outcomes = {
  confirmed: 'success',
  foreign: 'not_sent_by_us',
  reverted: 'reverted',
  lost: 'reverted',
  displaced: 'replaced',
}

/** `view` is undefined while the node is down. */
export function compareTransaction(
  view: TransactionView | undefined,
  { settlement, payments, journals }: BookedTransaction,
  { chain: { vault: vaultAddress, operator } }: Settings,
): Comparison[] {
  const isOurs = (address: string | null): boolean => address?.toLowerCase() === vaultAddress.toLowerCase()
  const paidOut = view?.usdcTransfers.filter(({ from }) => isOurs(from)) ?? []
  const paidIn = view?.usdcTransfers.filter(({ to }) => isOurs(to)) ?? []
  const usdcOut = sum(paidOut.map(({ amount }) => amount)) - sum(paidIn.map(({ amount }) => amount))
  const isBooked = settlement ? settlement.status !== 'sent' : journals.length > 0
  const row = (name: string, chain: Figure | undefined, ledger: Figure | undefined): Comparison => ({
    name,
    chain: view && chain,
    ledger: isBooked ? ledger : undefined,
  })

  if (!settlement) {
    const booked = debitsTo(vault, journals)
    // ETH that was sent to the wallet leaves no log, so only the transaction's being there can be compared.
    const existence = debitsTo(gas, journals) === 0n ? [] : [row('Status', view?.status, 'success')]
    if (usdcOut === 0n && booked === 0n) return existence
    return [row('USDC into the vault', money(-usdcOut, 'USDC'), money(booked, 'USDC'))]
  }

  const isForeign = settlement.status === 'foreign'
  const bookedOut = isForeign ? -debitsTo(vault, journals) : sum([...payments.values()])
  const weiPaid = isForeign && view?.from !== operator ? 0n : view?.block ? view.fee?.totalWei : 0n
  return [
    row('Status', view?.status, settlement.status === 'sent' ? undefined : outcomes[settlement.status]),
    row('Block', view?.block?.number ?? null, settlement.blockNumber),
    row('Partner', paidOut[0]?.to ?? null, bookedOut > 0n ? settlement.partnerAddress : null),
    row('Transfers settled', view?.settled.length, payments.size),
    row('USDC out of the vault', money(usdcOut, 'USDC'), money(bookedOut, 'USDC')),
    row(
      'Network fee',
      weiPaid === undefined ? undefined : money(weiPaid, 'ETH'),
      money(debitsTo(gasSpent, journals), 'ETH'),
    ),
  ]
}

/** Each transfer that either side names, by its id. */
export function comparePayments(view: TransactionView | undefined, booked: BookedTransaction): Comparison[] {
  const logged = new Map(view?.settled.map(({ transferId, amount }) => [`tr_${idDigits(transferId)}`, amount]))
  const isBooked = booked.settlement !== undefined && booked.settlement.status !== 'sent'
  const usdc = (amount: bigint | undefined): Figure => (amount === undefined ? null : money(amount, 'USDC'))
  return [...new Set([...logged.keys(), ...booked.payments.keys()])].map((id) => ({
    name: id,
    chain: view && usdc(logged.get(id)),
    ledger: isBooked ? usdc(booked.payments.get(id)) : undefined,
  }))
}
