import type { Rail, RailName, StatementLine } from '../../rails/index.ts'
import { isHalted } from '../records/cases.ts'
import { readStatementCursor, saveStatementCursor } from '../records/statements.ts'
import { transferIdOfKey } from '../records/transfers/payout.ts'
import { lockTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import type { Transfer } from '../records/transfers/transfer.ts'
import type { CommitServices } from './commit.ts'
import { withCommit } from './commit.ts'
import { type RailReply, railTimeoutMs } from './payout/ask-rail.ts'
import { bookReturns } from './payout/returns.ts'
import { type Commit, Halted } from './step.ts'
import { recordAnswers } from './steps/payout.ts'

type ReturnLine = Extract<StatementLine, { kind: 'returned' }>

/** Reads a rail's statement to its end, and books the returns on it. */
export async function readStatement(services: CommitServices, name: RailName, rail: Rail): Promise<void> {
  let cursor = await readStatementCursor(services.db, name)
  for (;;) {
    const page = await rail.statement?.(cursor, { only: 'returned', signal: AbortSignal.timeout(railTimeoutMs) })
    if (!page?.lines.length) return
    cursor = page.cursor
    // Booking a return twice changes nothing, so a twin that moves the cursor back costs only a second reading.
    await withCommit(services, async (commit) => {
      await bookLines(
        page.lines.filter((line) => line.kind === 'returned'),
        name,
        commit,
      )
      await saveStatementCursor(commit.tx, name, cursor)
    })
  }
}

/** A line that fits no transfer is left to reconciliation. */
async function bookLines(lines: ReturnLine[], rail: RailName, commit: Commit): Promise<void> {
  if (lines.length === 0) return
  if (await isHalted(commit.tx)) throw new Halted()
  const byId = new Map(lines.map((line) => [transferIdOfKey(line.key), line]))
  const ids = [...byId.keys()].filter((id) => id !== undefined)
  const lineOf = (transfer: Transfer): ReturnLine => byId.get(transfer.id) as ReturnLine
  const named = (await lockTransfers(commit.tx, await sequencesOfIds(commit.tx, ids))).filter(
    (transfer) => transfer.rail === rail && lineOf(transfer).amount.amount === transfer.receive.amount,
  )

  const completed = named.filter(({ progress }) => progress.status === 'completed')
  const unanswered = named.filter(({ progress }) => progress.status === 'processing' && progress.step === 'payout')
  const replies = new Map<number, RailReply>(
    unanswered.map((transfer) => [transfer.sequence, { asked: 'status', answer: lineOf(transfer) }]),
  )
  await commit.save([
    ...(await bookReturns(completed, lineOf, commit)),
    ...(await recordAnswers(unanswered, replies, commit)),
  ])
}
