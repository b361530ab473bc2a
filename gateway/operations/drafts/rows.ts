import type { Database } from '../../platform/database.ts'
import { readDraftRows, type StoredDraftRow } from '../../records/draft-rows.ts'
import type { Draft } from '../../records/drafts.ts'
import { readLineages } from '../../records/transfers/lineage.ts'
import { recordsBySequence, type TransferRecord } from '../../records/transfers/read.ts'

export type ShownRow = StoredDraftRow & {
  /** The transfer that it tries again. */
  failed: TransferRecord | undefined
  /** In an open draft: the transfer that has paid it since, or still may. */
  paidAs: string | undefined
}

/** A page of a draft's rows, each with what became of the transfer that it tries again. */
export async function showRows(db: Database, draft: Draft, page: { from: number; limit: number }): Promise<ShownRow[]> {
  const rows = await readDraftRows(db, draft, page)
  const retried = rows.flatMap(({ retryOf }) => retryOf ?? [])
  const failed = new Map((await recordsBySequence(db, retried)).map((record) => [record.sequence, record]))
  const lineages = await readLineages(db, draft.batchId ? [] : retried)
  return rows.map((row) => {
    const lineage = lineages.get(row.retryOf ?? -1)
    return {
      ...row,
      failed: failed.get(row.retryOf ?? -1),
      paidAs: lineage?.isPaid === false ? undefined : lineage?.latest.id,
    }
  })
}
