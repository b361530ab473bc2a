import { type Journal, journalsOf } from '../../ledger/index.ts'
import type { Database } from '../database/connect.ts'
import { settlementsOf } from '../treasury/settlements.ts'
import type { TransferRecord } from './records.ts'

/** A transfer's own journals and the gas of its transactions, in posting order. */
export async function journalsOfTransfer(db: Database, { sequence, progress }: TransferRecord): Promise<Journal[]> {
  const settlements = await settlementsOf(db, progress)
  return journalsOf(db, { subject: sequence, ids: settlements.flatMap((settlement) => settlement.feeJournal ?? []) })
}
