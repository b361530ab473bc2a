import { sql } from 'drizzle-orm'
import { anyOf, money } from '../../ledger/index.ts'
import type { Rail, RailName, StatementLine, StatementPage } from '../../rails/index.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import { Halted } from '../saga/apply.ts'
import { readStatement } from '../saga/read-statements.ts'
import { loadTransfers } from '../transfers/store.ts'
import type { Report } from './break.ts'
import { judgeLine, type Match, matchLines, unbookedReturn } from './match-lines.ts'
import { createSeen, unseenTransfers } from './seen.ts'
import { withDeadline } from './with-deadline.ts'

/** A real provider may give its answer before it writes the line. */
const statementLagMaxMs = 15 * 60_000

const claims = [
  { line: 'paid', journal: 'payout', kind: 'payout_missing', status: sql`p.status in ('completed', 'returned')` },
  { line: 'returned', journal: 'return', kind: 'return_missing', status: sql`p.status = 'returned'` },
] as const

/** Every line of a rail's statement against its transfer, and every paid or returned transfer against its line. */
export async function checkRail(gateway: Gateway, name: RailName, adapter: Rail, report: Report): Promise<void> {
  const { db, closing, now } = gateway
  const rail = withDeadline(adapter)
  const seen = { paid: createSeen(), returned: createSeen() }
  let cursor: string | null = null

  async function readToEnd(): Promise<void> {
    for (;;) {
      closing.throwIfAborted()
      const page: StatementPage = await rail.statement(cursor)
      if (page.lines.length === 0) return
      cursor = page.cursor

      const unbooked: StatementLine[] = []
      for (const [line, match] of await matchLines(db, name, page.lines)) {
        const isRepeat = match !== undefined && !seen[line.kind].add(Number(match.sequence))
        const finding = judgeLine(name, line, match, isRepeat)
        if (finding) report(finding)
        else if (isUnbookedReturn(line, match)) unbooked.push(line)
      }
      if (unbooked.length > 0) await checkReturns(gateway, name, rail, unbooked, report)
    }
  }

  await readToEnd()
  for (const { line, journal, kind, status } of claims) {
    for await (const unseen of unseenTransfers(gateway, sql`t.rail = ${name} and ${status}`, seen[line])) {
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

async function postedSince(db: Database, kind: string, sequences: number[], sinceMs: number): Promise<Set<number>> {
  const rows = await db.execute<{ subject: string }>(sql`
    select subject from ledger.journal
    where subject = ${anyOf(sequences, 'bigint')} and kind = ${kind} and posted_at > ${new Date(sinceMs).toISOString()}`)
  return new Set(rows.map(({ subject }) => Number(subject)))
}

const isUnbookedReturn = (line: StatementLine, match: Match | undefined): boolean =>
  line.kind === 'returned' && match?.status === 'completed'

/** A return is in flight until the saga has read that far, so the saga reads on before any counts as a break. */
async function checkReturns(
  gateway: Gateway,
  name: RailName,
  rail: Rail,
  lines: StatementLine[],
  report: Report,
): Promise<void> {
  try {
    await readStatement(gateway, name, rail)
  } catch (error) {
    if (error instanceof Halted) return
    throw error
  }
  for (const [line, match] of await matchLines(gateway.db, name, lines)) {
    if (isUnbookedReturn(line, match)) report(unbookedReturn(name, line))
  }
}
