import { money } from '../../../ledger/index.ts'
import type { StatementLine, StatementPage } from '../../../rails/index.ts'
import type { Report } from '../../records/reconciliation/break.ts'
import type { LineMatch } from '../../records/reconciliation/matches.ts'
import { endedOn, matchLines, postedSince } from '../../records/reconciliation/matches.ts'
import { createSeen, unseenTransfers } from '../../records/reconciliation/seen.ts'
import { loadTransfers } from '../../records/transfers/store.ts'
import type { CommitServices } from '../../saga/commit.ts'
import type { Provider } from '../../saga/providers.ts'
import { readStatement } from '../../saga/read-statements.ts'
import { Halted } from '../../saga/step.ts'
import type { Services } from '../services.ts'
import { judgeLine, unbookedReturn } from './judge-line.ts'

/** A real provider may give its answer before it writes the line. */
const statementLagMaxMs = 15 * 60_000

const claims = [
  { line: 'paid', journal: 'payout', kind: 'payout_missing', statuses: ['completed', 'returned'] },
  { line: 'returned', journal: 'return', kind: 'return_missing', statuses: ['returned'] },
] as const

/** Every line of a rail's statement against its transfer, and every paid or returned transfer against its line. */
export async function checkRail(
  services: CommitServices & Pick<Services, 'closing'>,
  provider: Provider,
  report: Report,
): Promise<void> {
  const { db, closing, now } = services
  const { rail: name, adapter } = provider
  if (!adapter.statement) return
  const seen = { paid: createSeen(), returned: createSeen() }
  let cursor: string | null = null

  async function readToEnd(): Promise<void> {
    for (;;) {
      closing.throwIfAborted()
      const page: StatementPage | undefined = await provider.call(async (options) =>
        adapter.statement?.(cursor, options),
      )
      if (!page?.lines.length) return
      cursor = page.cursor

      const unbooked: StatementLine[] = []
      for (const [line, match] of await matchLines(db, name, page.lines)) {
        if (line.kind === 'fee') continue
        const isRepeat = match !== undefined && !seen[line.kind].add(Number(match.sequence))
        const finding = judgeLine(name, line, match, isRepeat)
        if (finding) report(finding)
        else if (isUnbookedReturn(line, match)) unbooked.push(line)
      }
      if (unbooked.length > 0) await checkReturns(services, provider, unbooked, report)
    }
  }

  await readToEnd()
  for (const { line, journal, kind, statuses } of claims) {
    for await (const unseen of unseenTransfers(services, endedOn(name, statuses), seen[line])) {
      const lagging = adapter.simulated
        ? new Set()
        : await postedSince(db, journal, unseen, now().getTime() - statementLagMaxMs)
      // A transfer that ended while the statement was being read has its line further on.
      await readToEnd()
      const missing = unseen.filter((sequence) => !seen[line].has(sequence) && !lagging.has(sequence))
      for (const { id, receive } of await loadTransfers(db, missing)) {
        const detail = `The transfer is booked as ${line}, but ${name}’s statement has no such line.`
        report({ kind, transferId: id, detail, amounts: { expected: receive, actual: money(0n, receive.currency) } })
      }
    }
  }
}

const isUnbookedReturn = (line: StatementLine, match: LineMatch | undefined): boolean =>
  line.kind === 'returned' && match?.status === 'completed'

/** A return is in flight until the saga has read that far, so the saga reads on before any counts as a break. */
async function checkReturns(
  services: CommitServices,
  provider: Provider,
  lines: StatementLine[],
  report: Report,
): Promise<void> {
  const { rail: name } = provider
  try {
    await readStatement(services, provider)
  } catch (error) {
    if (error instanceof Halted) return
    throw error
  }
  for (const [line, match] of await matchLines(services.db, name, lines)) {
    if (isUnbookedReturn(line, match)) report(unbookedReturn(name, line))
  }
}
