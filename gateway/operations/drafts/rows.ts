import type { Database } from '../../platform/database.ts'
import { Problem } from '../../platform/problem.ts'
import { type DraftRow, readAllDraftRows, readDraftRows, type StoredDraftRow } from '../../records/draft-rows.ts'
import type { Draft } from '../../records/drafts.ts'
import { type Lineage, readLineages } from '../../records/transfers/lineage.ts'
import { recordsBySequence, type TransferRecord } from '../../records/transfers/read.ts'
import type { Services } from '../services.ts'

export type ShownRow = StoredDraftRow & {
  /** The transfer that it tries again. */
  failed: TransferRecord | undefined
  /** In an open draft: the transfer that has paid it since, or still may. */
  paidAs: string | undefined
}

/** By the sequence of the transfer that a row tries again. */
export type Lineages = Map<number, Lineage>

export const lineagesOf = (db: Database, rows: Pick<DraftRow, 'retryOf'>[]): Promise<Lineages> =>
  readLineages(
    db,
    rows.flatMap(({ retryOf }) => retryOf ?? []),
  )

/** A page of a draft's rows, each with what became of the transfer that it tries again. */
export async function showRows(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  draft: Draft,
  page: { from: number; limit: number },
): Promise<ShownRow[]> {
  const rows = await readDraftRows(db, settings.rails, draft, page)
  const retried = rows.flatMap(({ retryOf }) => retryOf ?? [])
  const failed = new Map((await recordsBySequence(db, retried)).map((record) => [record.sequence, record]))
  const lineages = await lineagesOf(db, draft.batchId ? [] : rows)
  return rows.map((row) => {
    const lineage = lineages.get(row.retryOf ?? -1)
    return {
      ...row,
      failed: failed.get(row.retryOf ?? -1),
      paidAs: lineage?.isPaid === false ? undefined : lineage?.latest.id,
    }
  })
}

/** Throws unless the draft is ready, and still as it was read. */
export async function readyRows(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  draft: Draft,
): Promise<DraftRow[]> {
  if (draft.status === 'invalid') {
    throw new Problem('draft_invalid', 'The draft has errors. Correct the file, and upload it again.')
  }
  if (draft.status !== 'ready') throw closed(draft)
  const rows = await readAllDraftRows(db, settings.rails, draft)
  if (rows.length !== draft.transferCount) throw changed()
  return rows
}

export const changed = (): Problem =>
  new Problem('draft_changed', 'The draft has changed since it was shown, or has a new warning. Read it again.')

export const closed = ({ status }: Draft): Problem =>
  status === 'approved'
    ? new Problem('draft_closed', 'The draft has been approved. Cancel its batch to stop what can still be stopped.')
    : new Problem('draft_closed', 'The draft has been discarded. Upload the file again.')
