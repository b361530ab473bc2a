import { type Finding, inLineOrder } from '../../payroll/table.ts'
import { digestOf, repeatWarnings } from '../../payroll/warnings.ts'
import { fieldProblem } from '../../platform/problem.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { replaceDraftRows } from '../../records/draft-rows.ts'
import { type Draft, reviseDraft } from '../../records/drafts.ts'
import type { Services } from '../services.ts'
import { totalsOf } from './create.ts'
import { priceAllAgain } from './price-rows.ts'
import { changed, readyRows } from './rows.ts'

const repeatCodes = ['repeated_recipient', 'repeated_id']

/** Takes lines out of a draft that is ready, and prices the rest again. Gives the number of lines that were removed. */
export async function removeRows(
  services: Pick<Services, 'db' | 'now' | 'settings'> & { market: Pick<Services['market'], 'pricer'> },
  draft: Draft,
  lines: number[],
  actor: Actor,
  newWarnings: Finding[] = [],
): Promise<number> {
  const { db, market, now } = services
  const { id, sender } = draft
  const all = await readyRows(services, draft)
  const unwanted = new Set<number | null>(lines)
  const kept = all.filter(({ line }) => !unwanted.has(line))
  if (kept.length === all.length) return 0
  if (kept.length === 0) throw fieldProblem('invalid_request', 'lines', 'No row would be left. Discard the draft.')

  const rows = priceAllAgain(await market.pricer(sender.id), sender, kept)
  const removed = [...new Set(all.map(({ line }) => line))].filter((line) => unwanted.has(line))
  const stillTrue = draft.warnings.filter(
    ({ line, code }) => !unwanted.has(line) && !repeatCodes.includes(code) && code !== 'file_paid_before',
  )
  const change = {
    rowCount: draft.rowCount - removed.length,
    transferCount: rows.length,
    totals: totalsOf(rows, sender.currency),
    digest: draft.digest && digestOf(rows),
    warnings: inLineOrder(stillTrue.concat(newWarnings, repeatWarnings(rows))),
  }
  await db.transaction(async (tx) => {
    if (!(await reviseDraft(tx, draft, change))) throw changed()
    await replaceDraftRows(tx, draft.number, rows)
    await audit(tx, [{ actor, action: 'draft.remove_rows', subject: id, detail: { lines: removed.join(', ') } }], now())
  })
  return removed.length
}
