import { type Payroll, type ReadOptions, readPayroll } from '../../payroll/read-payroll.ts'
import type { PayrollRow } from '../../payroll/row.ts'
import { isComparable } from '../../screening/matching/index.ts'

export interface FileRow extends PayrollRow {
  isNameComparable: boolean
  /** The sequence of the transfer that it tries again. `linkCorrections` sets it. */
  retryOf?: number
}

export type DraftFile = Omit<Payroll, 'rows'> & { rows: FileRow[] }

/** Reads a payroll, and judges its names. It runs in the pool. */
export async function readDraftFile(file: Buffer, options: ReadOptions): Promise<DraftFile> {
  const payroll = await readPayroll(file, options)
  // Reading a row has reported a missing name already.
  const judged = (row: PayrollRow): FileRow => ({
    ...row,
    isNameComparable: !row.recipient.name || isComparable(row.recipient.name),
  })
  return { ...payroll, rows: payroll.rows.map(judged) }
}
