import { sql } from 'drizzle-orm'
import type { SettledEvent } from '../../chain/index.ts'
import { unnest } from '../../ledger/index.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import { idDigits } from '../ids.ts'
import { loadTransfers } from '../transfers/store.ts'
import { amounts, type Finding, type Report } from './break.ts'
import { createSeen, type Seen, unseenTransfers } from './seen.ts'

type Match = {
  index: number
  sequence: string
  usdc: string
  /** It is booked as settled by this very event. */
  booked: boolean
  /** It has yet to be settled, and will take over a payment that this database did not send. */
  awaited: boolean
}

/** Every `Settled` event up to `block` against its transfer, and every transfer settled by then against its event. */
export async function checkSettlements(gateway: Gateway, block: number, report: Report): Promise<void> {
  const { db, chain, closing } = gateway
  const seen = createSeen()
  for await (const events of chain.settledEvents({ toBlock: block })) {
    closing.throwIfAborted()
    const matches = await matchEvents(db, events)
    for (const [index, event] of events.entries()) {
      const finding = judge(event, matches.get(index), seen)
      if (finding) report(finding)
    }
  }

  const settledByThen = sql`(p.step = 'payout' or p.log_index is not null)
    and not exists (select from gateway.settlement s where s.id = p.settlement and s.block_number > ${block})`
  for await (const missing of unseenTransfers(gateway, settledByThen, seen)) {
    for (const { id, usdc } of await loadTransfers(db, missing)) {
      const detail = 'The transfer is booked as settled, but the vault has no event for it.'
      report({ kind: 'settlement_missing', transferId: id, detail, amounts: amounts('USDC', usdc.amount, 0n) })
    }
  }
}

async function matchEvents(db: Database, events: SettledEvent[]): Promise<Map<number, Match>> {
  const rows = await db.execute<Match>(sql`
    select e.index, sequence, coalesce(adopted.usdc, t.usdc) as usdc,
      (s.tx_hash = e.tx_hash and p.log_index = e.log_index) is true as booked,
      p.log_index is null and p.status in ('processing', 'in_review') as awaited
    from ${unnest('e', [...events.entries()], {
      index: ['int', ([index]) => index],
      id: ['uuid', ([, event]) => idDigits(event.transferId)],
      tx_hash: ['text', ([, event]) => event.txHash],
      log_index: ['int', ([, event]) => event.logIndex],
    })}
    join gateway.transfer t on t.id = e.id
    join gateway.progress p using (sequence)
    left join gateway.settlement s on s.id = p.settlement
    left join gateway.foreign_payment adopted
      on adopted.transfer_id = t.id and adopted.settlement = s.id and adopted.log_index = p.log_index`)
  return new Map(rows.map((row) => [row.index, row]))
}

function judge(event: SettledEvent, match: Match | undefined, seen: Seen): Finding | undefined {
  const finding = (kind: Finding['kind'], expected: bigint | string, fault: string): Finding => ({
    kind,
    transferId: `tr_${idDigits(event.transferId)}`,
    about: `${event.txHash}:${event.logIndex}`,
    detail: `The vault paid ${event.partner} for this transfer in ${event.txHash}, ${fault}.`,
    amounts: amounts('USDC', expected, event.amount),
  })
  if (!match) return finding('settlement_unknown', 0n, 'but the database has no such transfer')

  const isFirst = seen.add(Number(match.sequence))
  if (!match.booked && !(match.awaited && isFirst)) {
    return finding('settlement_differs', 0n, 'but that payment is not booked to it')
  }
  if (BigInt(match.usdc) !== event.amount) return finding('settlement_differs', match.usdc, 'but not its amount')
  return undefined
}
