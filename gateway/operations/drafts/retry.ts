import type { Finding } from '../../payroll/table.ts'
import { Problem } from '../../platform/problem.ts'
import { lockAccountDetails } from '../../records/accounts.ts'
import { type Batch, sequencesWithStatus } from '../../records/batches.ts'
import { draftsRetrying } from '../../records/draft-rows.ts'
import { savedRecipientsNamed } from '../../records/recipients.ts'
import { type Created, findReplay } from '../../records/requests.ts'
import type { StoppedBy } from '../../records/transfers/lineage.ts'
import { type Grounds, isErased } from '../../records/transfers/transfer.ts'
import { allResults } from '../batch-results.ts'
import { leftOut, paidSince, stops } from './corrections.ts'
import { type DraftContext, type DraftServices, saveDraft } from './create.ts'
import { requireDetails } from './details.ts'
import { type PricedRow, priceAgain } from './price-rows.ts'
import { payeeWith } from './saved.ts'

/**
 * Drafts the payments that surely were not made, each as it was last tried. It leaves out those that wait in another
 * draft, and those that were stopped on purpose unless `include` asks for them.
 */
export async function retryBatch(
  services: DraftServices,
  batch: Batch,
  { include, ...grounds }: { include: StoppedBy[] } & Grounds,
  context: DraftContext,
): Promise<Created> {
  const { db, market } = services
  const { sender, idempotency } = context
  // The first request's draft now holds the rows, so a repeat would otherwise find nothing to retry.
  const replay = await findReplay(db, { prefix: 'draft', scope: batch.id, idempotency })
  if (replay) return replay

  const pricer = await market.pricer(sender.id)
  const rows: PricedRow[] = []
  const warnings: Finding[] = []
  const firsts = new Set<number>()
  let otherDraft: string | undefined
  const failed = await sequencesWithStatus(db, batch, ['rejected', 'compensated', 'returned'], { limit: batch.size })
  const results = await allResults(db, batch, failed)
  const saved = await savedRecipientsNamed(
    db,
    sender.number,
    results.flatMap(({ latest }) => latest.recipient.savedId ?? []),
  )
  for (const { line, side, transfer, latest, lineage, waitsIn } of results) {
    const { rail, send, receive, reference, externalId, metadata } = latest
    // A saved recipient whose number was wrong is corrected where it is saved.
    const current = saved.get(latest.recipient.savedId ?? '')
    const recipient = current?.rail === rail ? payeeWith(current, latest.recipient) : latest.recipient
    const [purpose, sourceOfFunds] = [latest.purpose ?? grounds.purpose, latest.sourceOfFunds ?? grounds.sourceOfFunds]
    const { isPaid, stoppedBy, first, last } = lineage
    if (lineage.isBlocked) warnings.push(leftOut(line, paidSince(lineage)))
    if (isPaid !== false || firsts.has(first.sequence)) continue
    firsts.add(first.sequence)
    if (waitsIn) otherDraft = waitsIn
    else if (stoppedBy && !include.includes(stoppedBy)) warnings.push(leftOut(line, stops[stoppedBy]))
    else if (isErased(recipient)) warnings.push(leftOut(line, 'Its recipient has been erased.'))
    else {
      const payment = {
        line,
        rail,
        send,
        receive,
        recipient,
        reference,
        externalId,
        metadata,
        purpose,
        sourceOfFunds,
        retryOf: last,
      }
      try {
        const isAsFirstGiven = latest[side].amount === transfer[side].amount
        rows.push(priceAgain(pricer, sender, { ...payment, side: isAsFirstGiven ? side : 'receive' }))
      } catch (error) {
        if (!(error instanceof Problem) || !error.errors[0]) throw error
        warnings.push(leftOut(line, error.errors[0].message))
      }
    }
  }
  if (rows.length === 0) throw nothingToRetry(otherDraft, warnings[0])
  await requireDetails(services, sender, rows)

  const content = {
    name: null,
    digest: null,
    retryOf: batch.id,
    repeatOf: null,
    layout: null,
    rowCount: rows.length,
    otherNames: null,
    errors: [],
    warnings,
  }
  return saveDraft(services, content, rows, context, async (tx) => {
    await lockAccountDetails(tx, sender.id)
    const retried = rows.map(({ retryOf }) => retryOf as number)
    const [rival] = (await draftsRetrying(tx, 'ready', retried)).values()
    if (rival) throw nothingToRetry(rival)
  })
}

function nothingToRetry(draftId: string | undefined, first?: Finding): Problem {
  const cause = draftId
    ? `The unpaid ones are in ${draftId} already.`
    : first?.detail.replace('This row', `Line ${first.line}`)
  return new Problem('nothing_to_retry', `No row can be retried. ${cause ?? 'Each is paid, or still may be.'}`)
}
