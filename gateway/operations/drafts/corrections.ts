import type { Finding } from '../../payroll/table.ts'
import type { Database } from '../../platform/database.ts'
import { isId } from '../../platform/ids.ts'
import type { Sender } from '../../records/accounts.ts'
import { type Lineage, readLineages } from '../../records/transfers/lineage.ts'
import { findByIds } from '../../records/transfers/store.ts'
import type { DraftFile, FileRow } from './read-file.ts'

export const paidSince = ({ isPaid, isBlocked, latest }: Lineage): string =>
  isBlocked
    ? `It was stopped, and its refund is withheld, as ${latest.id}.`
    : `${isPaid ? 'It has been paid' : 'It may yet be paid'}, as ${latest.id}.`

export const stops = { cancelled: 'It was cancelled.', rejected: 'It did not pass compliance checks.' }

export const leftOut = (line: number, cause: string): Finding => ({
  line,
  field: null,
  code: 'row_left_out',
  detail: `This row is left out. ${cause}`,
})

export const leftOutAsUnsent = (line: number): Finding =>
  leftOut(
    line,
    'Its payroll was sent before the database was restored, and it was not. If it is still due, upload it without the others.',
  )

/**
 * Makes each row that names an earlier transfer a retry of it. The row is left out if that has been paid, or still may
 * be.
 */
export async function linkCorrections(db: Database, sender: Sender, payroll: DraftFile): Promise<DraftFile> {
  const named = payroll.rows.flatMap(({ transferId = '' }) => (isId('tr', transferId) ? transferId : []))
  const transfers = await findByIds(db, named)
  const own = [...transfers.values()].filter(({ account }) => account === sender.number)
  const lineages = await readLineages(
    db,
    own.map(({ sequence }) => sequence),
  )
  const [errors, warnings]: [Finding[], Finding[]] = [[], []]
  const [firstLines, skipped] = [new Map<number, number>(), new Set<number | null>()]

  const rows = payroll.rows.flatMap((row): FileRow[] => {
    const { line, transferId } = row
    if (!transferId) return [row]
    const about = { line, field: 'transfer_id' }
    const lineage = lineages.get(transfers.get(transferId)?.sequence ?? -1)
    if (!lineage) {
      const detail =
        'This account has no such transfer. After a restore, upload the first file again before its corrections.'
      errors.push({ ...about, code: 'transfer_unknown', detail })
      return [row]
    }
    if (lineage.isPaid !== false) {
      skipped.add(line)
      warnings.push(leftOut(line, `${paidSince(lineage)} For a new payment, empty the cell with its transfer’s id.`))
      return []
    }
    const other = firstLines.get(lineage.first.sequence)
    if (other)
      errors.push({ ...about, code: 'transfer_repeated', detail: `Line ${other} is the same payment. Keep one.` })
    else firstLines.set(lineage.first.sequence, line)
    if (lineage.stoppedBy)
      warnings.push({
        ...about,
        code: 'stopped_before',
        detail: `${stops[lineage.stoppedBy]} It would be sent after all.`,
      })
    return [{ ...row, retryOf: lineage.last }]
  })
  if (rows.length === 0 && skipped.size > 0)
    errors.push({ line: null, field: null, code: 'no_rows', detail: 'Every row has been paid, or still may be.' })
  const kept = (findings: Finding[]): Finding[] => findings.filter(({ line }) => !skipped.has(line))
  return {
    ...payroll,
    rows,
    errors: kept(payroll.errors).concat(errors),
    warnings: kept(payroll.warnings).concat(warnings),
  }
}
