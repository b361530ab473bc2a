import { NodeError } from '../../../chain/index.ts'
import { isWithinMs } from '../../platform/calendar.ts'
import type { Task } from '../../platform/jobs.ts'
import type { Reconciliation } from '../../records/reconciliation/break.ts'
import { noProviderCheckpoint } from '../../records/reconciliation/checkpoint.ts'
import { lastReconciliation, readCheckpoint } from '../../records/reconciliation/runs.ts'
import type { CommitServices } from '../../saga/commit.ts'
import { ProviderSilent } from '../../saga/providers.ts'
import type { Services } from '../services.ts'
import { checkBalances } from './check-balances.ts'
import { checkBank } from './check-bank.ts'
import { checkBooks } from './check-books.ts'
import { checkSettlements } from './check-settlements.ts'
import { checkStatement } from './check-statement.ts'
import { checkStatuses } from './check-statuses.ts'
import { sourceOf } from './judge-line.ts'
import { record, resultOf } from './record.ts'
import { type Run, type RunOptions, startRun } from './run.ts'

export type ReconcileServices = CommitServices &
  Pick<Services, 'chain' | 'closing' | 'keyring' | 'lists' | 'log' | 'pool' | 'providers'>

/**
 * Compares the books with the chain, the rails, the bank and themselves. A run covers what is new since the last run, what
 * was broken then, and a slice of the rest. It stores the result, and opens a case for each break.
 */
export async function reconcile(services: ReconcileServices, options: RunOptions = {}): Promise<Reconciliation> {
  const { db, closing, now } = services
  const checkedAt = now().toISOString()
  const run = startRun(await readCheckpoint(db), options, closing)

  const [block] = await Promise.all([
    checkChain(services, run),
    checkProviders(services, run),
    checkBooks(services, run.check('books')),
    checkBank(services, run.check('bank')),
  ])

  const heading = { full: options.full === true, block_number: block, checked_at: checkedAt }
  if (options.readOnly) return (await resultOf(db, run, heading))[0]
  return db.transaction((tx) => record(tx, run, heading, now()))
}

async function checkChain(services: ReconcileServices, run: Run): Promise<number | null> {
  const node = run.check('node')
  node.mend(() => true)
  try {
    const block = await checkBalances(services, run.check('balances'))
    await checkSettlements(services, block, run.check('settlements'))
    return block
  } catch (error) {
    if (!(error instanceof NodeError)) throw error
    node.report({ kind: 'chain_unreachable', detail: `The chain could not be read. ${error.message}` })
    return null
  }
}

async function checkProviders(services: ReconcileServices, run: Run): Promise<void> {
  const reach = run.check('rails')
  reach.mend(() => true)
  for (const provider of services.providers.all) {
    const source = sourceOf(provider)
    const checkpoint = run.checkpoint.providers[source] ?? noProviderCheckpoint()
    run.checkpoint.providers[source] = checkpoint
    const check = provider.adapter.statement ? checkStatement : checkStatuses
    try {
      await check(services, provider, checkpoint, run.check(source))
    } catch (error) {
      if (!(error instanceof ProviderSilent)) throw error
      reach.report({ kind: 'rail_unreachable', about: source, detail: `${source} did not answer.` })
    }
  }
}

const looksEveryMs = 60_000

const isBehind = ({ unchecked }: Reconciliation): boolean => unchecked.some(({ reason }) => reason === 'behind')

/** The schedule runs from the last stored run, so a restart neither repeats a run nor puts one off. */
export function reconciliationTasks(services: ReconcileServices): Task[] {
  const { db, settings, log, now } = services
  async function run(): Promise<void> {
    const last = await lastReconciliation(db)
    if (last && !isBehind(last) && isWithinMs(settings.reconcileEveryMs, now(), new Date(last.checked_at))) return
    const { ok, breaks } = await reconcile(services)
    if (!ok) log.warn({ breaks: breaks.length }, 'reconciliation found breaks')
  }
  const everyMs = Math.min(settings.reconcileEveryMs, looksEveryMs)
  return [{ name: 'reconciliation', everyMs, expireSeconds: 30 * 60, waitsAtStart: true, run }]
}
