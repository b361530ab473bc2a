import { NodeError } from '../../chain/index.ts'
import { railNames } from '../../rails/index.ts'
import type { Gateway } from '../gateway.ts'
import { type BreakKind, breakOf, breaksPerKindMax, type Finding, type Reconciliation, type Report } from './break.ts'
import { checkBalances } from './check-balances.ts'
import { checkBooks } from './check-books.ts'
import { checkRail } from './check-rail.ts'
import { checkSettlements } from './check-settlements.ts'
import { record } from './record.ts'
import { RailUnreachable } from './with-deadline.ts'

/** Compares the books with the chain, the rails and themselves, stores the result, and opens a case for each break. */
export async function reconcile(gateway: Gateway): Promise<Reconciliation> {
  const { db, now } = gateway
  const checkedAt = now()
  const findings: Finding[] = []
  const counts = new Map<BreakKind, number>()
  const report: Report = (finding) => {
    const count = (counts.get(finding.kind) ?? 0) + 1
    counts.set(finding.kind, count)
    if (count <= breaksPerKindMax) findings.push(finding)
  }

  const block = await checkChain(gateway, report)
  await checkRails(gateway, report)
  await checkBooks(db, report)

  const result: Reconciliation = {
    ok: findings.length === 0,
    breaks: findings.map(breakOf),
    breaks_omitted: [...counts.values()].reduce((sum, count) => sum + count, 0) - findings.length,
    block_number: block,
    checked_at: checkedAt.toISOString(),
  }
  await db.transaction((tx) => record(tx, result, findings, now()))
  return result
}

async function checkChain(gateway: Gateway, report: Report): Promise<number | null> {
  try {
    const block = await checkBalances(gateway, report)
    await checkSettlements(gateway, block, report)
    return block
  } catch (error) {
    if (!(error instanceof NodeError)) throw error
    report({ kind: 'chain_unreachable', detail: `The chain could not be read. ${error.message}` })
    return null
  }
}

async function checkRails(gateway: Gateway, report: Report): Promise<void> {
  for (const name of railNames) {
    const rail = gateway.settings.corridors[name]?.rail
    try {
      if (rail) await checkRail(gateway, name, rail, report)
    } catch (error) {
      if (!(error instanceof RailUnreachable)) throw error
      report({ kind: 'rail_unreachable', about: name, detail: `${name}’s statement could not be read.` })
    }
  }
}
