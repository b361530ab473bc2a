import { eq } from 'drizzle-orm'
import type { Rail, RailName, StatementLine } from '../../rails/index.ts'
import { isHalted } from '../cases/cases.ts'
import type { Gateway } from '../gateway.ts'
import { lockTransfers, sequencesOfIds } from '../transfers/store.ts'
import type { Transfer } from '../transfers/transfer.ts'
import { statementCursors } from '../treasury/schema.ts'
import { Halted } from './apply.ts'
import { type Heard, railTimeoutMs, transferIdOfKey } from './ask-rail.ts'
import { type Commit, commit } from './commit.ts'
import { bookReturns } from './returns.ts'
import { recordAnswers } from './steps/payout.ts'

type ReturnLine = Extract<StatementLine, { kind: 'returned' }>

/** Reads a rail's statement to its end, and books the returns on it. */
export async function readStatement(gateway: Gateway, name: RailName, rail: Rail): Promise<void> {
  const [stored] = await gateway.db.select().from(statementCursors).where(eq(statementCursors.rail, name))
  let cursor = stored?.cursor ?? null
  for (;;) {
    const page = await rail.statement(cursor, { only: 'returned', signal: AbortSignal.timeout(railTimeoutMs) })
    if (page.lines.length === 0) return
    cursor = page.cursor
    // Booking a return twice changes nothing, so a twin that moves the cursor back costs only a second reading.
    await commit(gateway, async (unit) => {
      await bookLines(
        page.lines.filter((line) => line.kind === 'returned'),
        name,
        unit,
      )
      await unit.tx
        .insert(statementCursors)
        .values({ rail: name, cursor })
        .onConflictDoUpdate({ target: statementCursors.rail, set: { cursor } })
    })
  }
}

/** A line that fits no transfer is left to reconciliation. */
async function bookLines(lines: ReturnLine[], rail: RailName, unit: Commit): Promise<void> {
  if (lines.length === 0) return
  if (await isHalted(unit.tx)) throw new Halted()
  const byId = new Map(lines.map((line) => [transferIdOfKey(line.key), line]))
  const ids = [...byId.keys()].filter((id) => id !== undefined)
  const lineOf = (transfer: Transfer): ReturnLine => byId.get(transfer.id) as ReturnLine
  const named = (await lockTransfers(unit.tx, await sequencesOfIds(unit.tx, ids))).filter(
    (transfer) => transfer.rail === rail && lineOf(transfer).amount.amount === transfer.receive.amount,
  )

  const completed = named.filter(({ progress }) => progress.status === 'completed')
  const unanswered = named.filter(({ progress }) => progress.status === 'processing' && progress.step === 'payout')
  const heard = new Map<number, Heard>(
    unanswered.map((transfer) => [transfer.sequence, { asked: 'status', answer: lineOf(transfer) }]),
  )
  await unit.save([...(await bookReturns(completed, lineOf, unit)), ...(await recordAnswers(unanswered, heard, unit))])
}
