import { NodeError } from '../../../chain/index.ts'
import { railNames } from '../../../rails/index.ts'
import type { Task } from '../../platform/jobs.ts'
import {
  type BreakKind,
  breakOf,
  breaksPerKindMax,
  type Finding,
  type Reconciliation,
  type Report,
} from '../../records/reconciliation/break.ts'
import { lastReconciliation } from '../../records/reconciliation/runs.ts'
import type { CommitServices } from '../../saga/commit.ts'
import type { Services } from '../services.ts'
import { checkBalances } from './check-balances.ts'
import { checkBooks } from './check-books.ts'
import { checkRail, RailUnreachable } from './check-rail.ts'
import { checkSettlements } from './check-settlements.ts'
import { record } from './record.ts'

/** Compares the books with the chain, the rails and themselves, stores the result, and opens a case for each break. */
export async function reconcile(
  services: CommitServices & Pick<Services, 'chain' | 'closing'>,
): Promise<Reconciliation> {
  const { db, now } = services
  const checkedAt = now()
  const findings: Finding[] = []
  const counts = new Map<BreakKind, number>()
  const report: Report = (finding) => {
    const count = (counts.get(finding.kind) ?? 0) + 1
    counts.set(finding.kind, count)
    if (count <= breaksPerKindMax) findings.push(finding)
  }

  const block = await checkChain(services, report)
  await checkRails(services, report)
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

async function checkChain(
  services: CommitServices & Pick<Services, 'chain' | 'closing'>,
  report: Report,
): Promise<number | null> {
  try {
    const block = await checkBalances(services, report)
    await checkSettlements(services, block, report)
    return block
  } catch (error) {
    if (!(error instanceof NodeError)) throw error
    report({ kind: 'chain_unreachable', detail: `The chain could not be read. ${error.message}` })
    return null
  }
}

async function checkRails(services: CommitServices & Pick<Services, 'closing'>, report: Report): Promise<void> {
  for (const name of railNames) {
    const rail = services.settings.corridors[name]?.rail
    try {
      if (rail) await checkRail(services, name, rail, report)
    } catch (error) {
      if (!(error instanceof RailUnreachable)) throw error
      report({ kind: 'rail_unreachable', about: name, detail: `${name}’s statement could not be read.` })
    }
  }
}

const looksEveryMs = 60_000

/** The schedule runs from the last stored run, so a restart neither repeats a run nor puts one off. */
export function reconciliationTasks(services: CommitServices & Pick<Services, 'chain' | 'closing' | 'log'>): Task[] {
  const { db, settings, log, now } = services
  async function run(): Promise<void> {
    const last = await lastReconciliation(db)
    if (last && now().getTime() - Date.parse(last.checked_at) < settings.reconcileEveryMs) return
    const { ok, breaks } = await reconcile(services)
    if (!ok) log.warn({ breaks: breaks.length }, 'reconciliation found breaks')
  }
  const everyMs = Math.min(settings.reconcileEveryMs, looksEveryMs)
  return [{ name: 'reconciliation', everyMs, expireSeconds: 30 * 60, waitsAtStart: true, run }]
}
