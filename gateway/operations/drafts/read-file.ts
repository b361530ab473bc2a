import { type Payroll, type ReadOptions, readPayroll } from '../../payroll/read-payroll.ts'
import type { PayrollRow } from '../../payroll/row.ts'
import type { FieldError } from '../../platform/problem.ts'
import type { Recipient } from '../../records/transfers/transfer.ts'
import { attempt } from '../batch-rows.ts'
import { checkRecipient } from '../transfers.ts'

export interface FileRow extends Omit<PayrollRow, 'recipient' | 'account'> {
  /** Undefined if the row has no rail, or the rail's rules refused its recipient. */
  recipient: Recipient | undefined
  recipientErrors: FieldError[]
  /** The digits of the account number, as the file has them. */
  writtenDigits: string | undefined
  /** The sequence of the transfer that it tries again. `linkCorrections` sets it. */
  retryOf?: number
}

export type DraftFile = Omit<Payroll, 'rows'> & { rows: FileRow[] }

/** Reads a payroll, and checks each recipient against its rail's rules. It runs in the pool. */
export async function readDraftFile(file: Buffer, options: ReadOptions): Promise<DraftFile> {
  const payroll = await readPayroll(file, options)
  return { ...payroll, rows: payroll.rows.map(withCheckedRecipient) }
}

function withCheckedRecipient({ recipient: { name = '', type, birthDate }, account, ...row }: PayrollRow): FileRow {
  const { rail } = row
  const errors: FieldError[] = []
  return {
    ...row,
    recipient: rail && attempt(errors, () => checkRecipient(rail, { ...account, name, type, birth_date: birthDate })),
    // Reading the row has reported a missing name already.
    recipientErrors: errors.filter(({ field }) => name || field !== 'recipient.name'),
    writtenDigits: account.account_number?.replace(/\D/g, ''),
  }
}
