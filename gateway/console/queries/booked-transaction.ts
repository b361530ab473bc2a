import { and, desc, eq, lt, or, type SQL, sql } from 'drizzle-orm'
import type { Hash } from 'viem'
import type { TransactionView } from '../../../chain/index.ts'
import { anyOf, type Journal, journalsOf } from '../../../ledger/index.ts'
import { funding, overpayment, receivable, unmatchedSettlements, vault } from '../../chart.ts'
import type { Database } from '../../database/connect.ts'
import type { Gateway } from '../../gateway.ts'
import { idFromUuid } from '../../ids.ts'
import { settlements } from '../../treasury/schema.ts'
import type { Settlement } from '../../treasury/settlements.ts'
import { askNode, type NodeAnswer } from './ask-node.ts'

/** What the books say about one transaction. */
export interface BookedTransaction {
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

export async function readBothSides(gateway: Gateway, hash: Hash): Promise<BothSides> {
  async function read(): Promise<BothSides> {
    const answer = await askNode(gateway.chain.viewTransaction(hash))
    const view = answer.kind === 'answered' ? answer.value : undefined
    return { answer, view, booked: await readBookedTransaction(gateway, hash, view) }
  }
  const first = await read()
  // It was mined and booked between the two reads, which would look like a mismatch.
  return first.view?.status === 'pending' && first.booked.settlement?.txHash ? read() : first
}

async function readBookedTransaction(
  gateway: Gateway,
  hash: Hash,
  view: TransactionView | undefined,
): Promise<BookedTransaction> {
  const { db } = gateway
  const sameNonce = view?.id ? eq(settlements.chainTransaction, view.id) : undefined
  const [settlement] = await listSettlements(db, or(eq(settlements.txHash, hash), sameNonce), { limit: 1 })
  const others = !settlement || settlement.status === 'foreign' ? await journalsNaming(gateway, hash) : []
  return {
    settlement,
    payments: settlement ? await paymentsOf(gateway, settlement) : new Map(),
    journals: await journalsOf(db, { ids: [...others, ...(settlement?.feeJournal ? [settlement.feeJournal] : [])] }),
  }
}

export const listSettlements = (
  db: Database,
  which: SQL | undefined,
  { before, limit }: { before?: number; limit: number },
): Promise<Settlement[]> =>
  db
    .select()
    .from(settlements)
    .where(and(which, before === undefined ? undefined : lt(settlements.id, sql`${before}::bigint`)))
    .orderBy(desc(settlements.id))
    .limit(limit)

async function paymentsOf({ db, chart }: Gateway, { id, sequences }: Settlement): Promise<Map<string, bigint>> {
  const rows = await db.execute<{ id: string; usdc: string }>(sql`
    with named as (
      select unnest(${sql.param(sequences)}::bigint[]) as sequence
      union
      select sequence from gateway.foreign_payment f join gateway.transfer t on t.id = f.transfer_id
      where f.settlement = ${id}
    )
    select paid.* from named, lateral (
      select t.id, -j.amounts[array_position(j.accounts, ${chart(vault, 'USDC')}::int)] as usdc
      from gateway.transfer t join gateway.progress p using (sequence)
      join ledger.journal j on j.subject = sequence and j.kind = 'settle'
      where sequence = named.sequence and p.settlement = ${id} limit 1
    ) paid`)
  return new Map(rows.map((row) => [idFromUuid('tr', row.id), BigInt(row.usdc)]))
}

/** Memos have no index, but only a few quiet accounts take such journals, and their movements say where to look. */
async function journalsNaming({ db, settings }: Gateway, hash: Hash): Promise<number[]> {
  const partners = Object.keys(settings.partners)
  const names = [funding, unmatchedSettlements, ...partners.map(receivable), ...partners.map(overpayment)]
  const rows = await db.execute<{ id: string }>(sql`
    select distinct journal.id from ledger.movement, lateral (
      select id from ledger.journal where id between first_journal and last_journal and memo = ${hash} offset 0
    ) journal
    where account in (select id from ledger.account where name = ${anyOf(names, 'text')})`)
  return rows.map((row) => Number(row.id))
}
