import type { SettledEvent } from '../../../chain/index.ts'
import { idDigits } from '../../platform/ids.ts'
import { amounts, type Finding, type Report } from '../../records/reconciliation/break.ts'
import type { EventMatch } from '../../records/reconciliation/matches.ts'
import { matchEvents, settledBy } from '../../records/reconciliation/matches.ts'
import { createSeen, type Seen, unseenTransfers } from '../../records/reconciliation/seen.ts'
import { loadTransfers } from '../../records/transfers/store.ts'
import type { Services } from '../services.ts'

/** Every `Settled` event up to `block` against its transfer, and every transfer settled by then against its event. */
export async function checkSettlements(
  services: Pick<Services, 'db' | 'chain' | 'closing'>,
  block: number,
  report: Report,
): Promise<void> {
  const { db, chain, closing } = services
  const seen = createSeen()
  for await (const events of chain.settledEvents({ toBlock: block })) {
    closing.throwIfAborted()
    const matches = await matchEvents(db, events)
    for (const [index, event] of events.entries()) {
      const finding = judge(event, matches.get(index), seen)
      if (finding) report(finding)
    }
  }

  for await (const missing of unseenTransfers(services, settledBy(block), seen)) {
    for (const { id, usdc } of await loadTransfers(db, missing)) {
      const detail = 'The transfer is booked as settled, but the vault has no event for it.'
      report({ kind: 'settlement_missing', transferId: id, detail, amounts: amounts('USDC', usdc.amount, 0n) })
    }
  }
}

function judge(event: SettledEvent, match: EventMatch | undefined, seen: Seen): Finding | undefined {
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
