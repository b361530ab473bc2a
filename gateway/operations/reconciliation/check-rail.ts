import { money } from '../../../ledger/index.ts'
import type { Rail, RailName, StatementLine, StatementPage } from '../../../rails/index.ts'
import type { Report } from '../../records/reconciliation/break.ts'
import type { LineMatch } from '../../records/reconciliation/matches.ts'
import { endedOn, matchLines, postedSince } from '../../records/reconciliation/matches.ts'
import { createSeen, unseenTransfers } from '../../records/reconciliation/seen.ts'
import { loadTransfers } from '../../records/transfers/store.ts'
import type { CommitServices } from '../../saga/commit.ts'
import { readStatement } from '../../saga/read-statements.ts'
import { Halted } from '../../saga/step.ts'
import type { Services } from '../services.ts'
import { judgeLine, unbookedReturn } from './judge-line.ts'

/** A real provider may give its answer before it writes the line. */
const statementLagMaxMs = 15 * 60_000

type Statement = NonNullable<Rail['statement']>

const claims = [
  { line: 'paid', journal: 'payout', kind: 'payout_missing', statuses: ['completed', 'returned'] },
  { line: 'returned', journal: 'return', kind: 'return_missing', statuses: ['returned'] },
] as const

/** Every line of a rail's statement against its transfer, and every paid or returned transfer against its line. */
export async function checkRail(
  services: CommitServices & Pick<Services, 'closing'>,
  name: RailName,
  adapter: Rail,
  report: Report,
): Promise<void> {
  const { db, closing, now } = services
  const rail = withDeadline(adapter)
  if (!rail.statement) return
  const seen = { paid: createSeen(), returned: createSeen() }
  let cursor: string | null = null

  async function readToEnd(): Promise<void> {
    for (;;) {
      closing.throwIfAborted()
      const page: StatementPage = await (rail.statement as Statement)(cursor)
      if (page.lines.length === 0) return
      cursor = page.cursor

      const unbooked: StatementLine[] = []
      for (const [line, match] of await matchLines(db, name, page.lines)) {
        if (line.kind === 'fee') continue
        const isRepeat = match !== undefined && !seen[line.kind].add(Number(match.sequence))
        const finding = judgeLine(name, line, match, isRepeat)
        if (finding) report(finding)
        else if (isUnbookedReturn(line, match)) unbooked.push(line)
      }
      if (unbooked.length > 0) await checkReturns(services, name, rail, unbooked, report)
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
  name: RailName,
  rail: Rail,
  lines: StatementLine[],
  report: Report,
): Promise<void> {
  try {
    await readStatement(services, name, rail)
  } catch (error) {
    if (error instanceof Halted) return
    throw error
  }
  for (const [line, match] of await matchLines(services.db, name, lines)) {
    if (isUnbookedReturn(line, match)) report(unbookedReturn(name, line))
  }
}

const pageTimeoutMs = 30_000

/** What an adapter throws may quote a credential, so none of it is kept. */
export class RailUnreachable extends Error {}

/** The same rail, whose `statement` answers in time or throws `RailUnreachable`, even if it ignores its signal. */
export function withDeadline(rail: Rail): Rail {
  if (!rail.statement) return rail
  const statement: Statement = (cursor, options) =>
    new Promise((resolve, reject) => {
      const signal = AbortSignal.timeout(pageTimeoutMs)
      const giveUp = (): void => reject(new RailUnreachable())
      signal.addEventListener('abort', giveUp)
      Promise.resolve()
        .then(() => (rail.statement as Statement).call(rail, cursor, { ...options, signal }))
        .then(resolve, giveUp)
        .finally(() => signal.removeEventListener('abort', giveUp))
    })
  return Object.create(rail, { statement: { value: statement } })
}
