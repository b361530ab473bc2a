import type { Finding } from '../../payroll/table.ts'
import { giveWay } from '../../platform/give-way.ts'
import { derivedId } from '../../platform/ids.ts'
import { Problem } from '../../platform/problem.ts'
import { type Batch, sequencesOfBatch } from '../../records/batches.ts'
import { findDraft } from '../../records/drafts.ts'
import type { Created } from '../../records/requests.ts'
import { surelyUnpaidAmong } from '../../records/transfers/earlier.ts'
import { readResults } from '../batch-results.ts'
import { type DraftContext, type DraftServices, saveDraft } from './create.ts'
import { type PricedRow, quoteFor } from './price-rows.ts'

/** Drafts the rows that surely were not paid. Each is in one retry at most, unless that draft is discarded. */
export async function retryBatch(services: DraftServices, batch: Batch, context: DraftContext): Promise<Created> {
  const { db, market } = services
  const { sender, idempotency } = context
  const replay = idempotency && (await findDraft(db, derivedId('draft', 'draft', batch.id, idempotency.key)))
  if (replay) return { id: replay.id, replayed: true }

  const pricer = await market.pricer(sender.id)
  const rows: PricedRow[] = []
  const warnings: Finding[] = []
  let lastRetry: string | undefined
  for await (const result of readResults(db, batch, await surelyUnpaidAmong(db, sequencesOfBatch(batch)))) {
    await giveWay()
    const { line, side, retriedIn, transfer } = result
    const { rail, recipient, reference, externalId, metadata, sequence } = transfer
    const leaveOut = (cause: string): number =>
      warnings.push({ line, field: null, code: 'row_left_out', detail: `This row is not in the retry. ${cause}` })
    if (retriedIn) lastRetry = retriedIn
    else if (Object.keys(recipient.account).length === 0) leaveOut('Its recipient has been erased.')
    else {
      try {
        const { price } = pricer(quoteFor(rail, side, transfer[side], sender))
        const { send, receive } = price
        pricer.checkPayable(rail, recipient, receive)
        rows.push({
          line,
          rail,
          side,
          send,
          receive,
          price,
          recipient,
          reference,
          externalId,
          metadata,
          retryOf: sequence,
        })
      } catch (error) {
        if (!(error instanceof Problem) || !error.errors[0]) throw error
        leaveOut(error.errors[0].message)
      }
    }
  }
  if (rows.length === 0) {
    const cause = lastRetry ? `The unpaid ones are in ${lastRetry} already.` : warnings[0]?.detail
    throw new Problem('nothing_to_retry', `No row can be retried. ${cause ?? 'Each is paid, or still may be.'}`)
  }
  const content = {
    name: null,
    digest: null,
    retryOf: batch.id,
    layout: null,
    rowCount: rows.length,
    errors: [],
    warnings,
  }
  return saveDraft(services, content, rows, context)
}
