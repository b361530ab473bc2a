import { money } from '../../../ledger/index.ts'
import type { Finding } from '../../payroll/table.ts'
import { digestOf } from '../../payroll/warnings.ts'
import { groupsOf } from '../../platform/groups.ts'
import { Problem } from '../../platform/problem.ts'
import { type Batch, sequencesOfBatch } from '../../records/batches.ts'
import { savedRecipientsNamed } from '../../records/recipients.ts'
import { type Created, findReplay } from '../../records/requests.ts'
import { type Grounds, isErased } from '../../records/transfers/transfer.ts'
import { allResults, type RowResult } from '../batch-results.ts'
import { leftOut, stops } from './corrections.ts'
import { type DraftContext, type DraftServices, saveDraft, scopeOfRepeat } from './create.ts'
import { requireDetails } from './details.ts'
import { priceRows } from './price-rows.ts'
import type { FileRow } from './read-file.ts'
import { payeeWith } from './saved.ts'

/** What differs from last time. The rest is as it was. */
export interface Repeat extends Grounds {
  name?: string
  reference?: string | null
}

function rowOf(parts: [RowResult, ...RowResult[]], repeat: Repeat): FileRow {
  const [{ line, side: given, latest }] = parts
  const { rail, recipient, purpose, sourceOfFunds } = latest
  // A correction may have changed the amount, and only what the recipient got is known to have been meant.
  const side = parts.every((part) => part.latest[given].amount === part.transfer[given].amount) ? given : 'receive'
  const amount = money(
    parts.reduce((sum, part) => sum + part.latest[side].amount, 0n),
    latest[side].currency,
  )
  return {
    line,
    rail,
    amount: { side, money: amount },
    recipient,
    account: { ...recipient.account, ...recipient.extras },
    recipientId: recipient.savedId ?? recipient.payeeId,
    isBySavedId: recipient.savedId !== undefined,
    address: recipient.address,
    reference: repeat.reference === undefined ? latest.reference : repeat.reference || null,
    purpose: repeat.purpose ?? purpose ?? undefined,
    sourceOfFunds: repeat.sourceOfFunds ?? sourceOfFunds ?? undefined,
    externalId: null,
    isNameComparable: true,
  }
}

/**
 * Drafts a batch's payments once more, at today's prices, each as it was last corrected or is saved now. They are new
 * payments, so they have no external ids.
 */
export async function repeatBatch(
  services: DraftServices,
  batch: Batch,
  repeat: Repeat,
  context: DraftContext,
): Promise<Created> {
  const { db, market, settings } = services
  const { sender, idempotency } = context
  const replay = await findReplay(db, { prefix: 'draft', scope: scopeOfRepeat(batch.id), idempotency })
  if (replay) return replay

  // The parts of a split sum share a line, and are one payment again.
  const lines = groupsOf(await allResults(db, batch, sequencesOfBatch(batch)), ({ line }) => line)
  const saved = await savedRecipientsNamed(
    db,
    sender.number,
    lines.flatMap(([{ latest }]) => latest.recipient.savedId ?? []),
  )
  const [given, warnings]: [FileRow[], Finding[]] = [[], []]
  for (const parts of lines) {
    const row = rowOf(parts, repeat)
    const { line } = row
    const { recipient } = parts[0].latest
    const current = saved.get(recipient.savedId ?? '')
    const stoppedBy = parts.find(({ lineage }) => lineage.stoppedBy)?.lineage.stoppedBy
    const failure = parts.find(({ lineage }) => lineage.isPaid === false)?.latest.progress.failure
    const isInOtherCurrency =
      current &&
      row.amount?.side === 'receive' &&
      settings.rails.find(current.rail)?.currency !== row.amount.money.currency
    if (stoppedBy) warnings.push(leftOut(line, stops[stoppedBy]))
    else if (isErased(row)) warnings.push(leftOut(line, 'Its recipient has been erased.'))
    else if (recipient.savedId && !current) warnings.push(leftOut(line, 'Its saved recipient has been deleted.'))
    else if (isInOtherCurrency) warnings.push(leftOut(line, 'Its saved recipient is now paid in another currency.'))
    else {
      const payee = current && payeeWith(current, recipient)
      given.push(payee ? { ...row, rail: current.rail, recipient: payee, address: payee.address, account: {} } : row)
      if (failure)
        warnings.push({
          line,
          field: null,
          code: 'failed_before',
          detail: `It was not paid last time. ${failure.message}`,
        })
    }
  }
  const priced = await priceRows(await market.pricer(sender.id), { rails: settings.rails, saved }, given, sender, [])
  const { rows, errors } = priced
  const all = warnings.concat(
    priced.warnings,
    errors.map(({ line, detail }) => leftOut(line as number, detail)),
  )
  if (rows.length === 0) {
    const cause = all[0]?.detail.replace('This row', `Line ${all[0].line}`)
    throw new Problem('nothing_to_repeat', `No row can be paid again. ${cause}`)
  }
  await requireDetails(services, sender, rows)
  const content = {
    name: repeat.name ?? null,
    digest: digestOf(rows),
    retryOf: null,
    repeatOf: batch.id,
    layout: null,
    rowCount: new Set(rows.map(({ line }) => line)).size,
    otherNames: null,
    errors: [],
    warnings: all,
  }
  return saveDraft(services, content, rows, context)
}
