import { isDeepStrictEqual } from 'node:util'
import { type Money, type MoneyJson, money, moneyJson, parseMoney } from '../../../ledger/index.ts'
import { type Finding, inLineOrder } from '../../payroll/table.ts'
import { dayMs } from '../../platform/calendar.ts'
import { derivedId, idDigits } from '../../platform/ids.ts'
import type { Task } from '../../platform/jobs.ts'
import { fieldProblem, fieldsProblem, Problem } from '../../platform/problem.ts'
import { audit } from '../../records/audit.ts'
import { type DraftRow, linesCostingOver } from '../../records/draft-rows.ts'
import {
  type Draft,
  discardDraftsMadeBefore,
  discardOneDraft,
  findDraft,
  markApproved,
  reviseDraft,
} from '../../records/drafts.ts'
import { insertRetries } from '../../records/transfers/lineage.ts'
import { findByIds } from '../../records/transfers/store.ts'
import type { Commit } from '../../saga/step.ts'
import { type PricedTransfer, type SendRequest, totalOf } from '../admit.ts'
import { requireSecondPerson } from '../approval.ts'
import { maxSendProblem, moneyProblem } from '../batches.ts'
import type { Caller } from '../callers.ts'
import type { Services } from '../services.ts'
import { leftOutAsUnsent, paidSince } from './corrections.ts'
import { requireDetails } from './details.ts'
import { type PricedRow, priceAllAgain } from './price-rows.ts'
import { removeRows } from './remove-rows.ts'
import { changed, closed, type Lineages, lineagesOf, readyRows } from './rows.ts'
import { type RowId, transferIdsFor, unsentLines } from './transfer-ids.ts'
import {
  fileWarnings,
  historyCodes,
  historyWarnings,
  type Preflight,
  readPreflight,
  restoreWarnings,
} from './warnings.ts'

export type ApprovalServices = Pick<Services, 'db' | 'chart' | 'intake' | 'market' | 'now' | 'settings'>

interface Approval {
  acceptWarnings?: boolean
  maxSend?: Money
  /** The revision that the approver read. */
  revision?: number
}

export const draftKeptMs = 30 * dayMs

export const moneyOf = ({ amount, currency }: MoneyJson): Money => parseMoney(amount, currency) as Money

/** The total that was shown, plus 1%. */
export function defaultMaxSend({ totals }: Pick<Draft, 'totals'>): Money {
  const { amount, currency } = moneyOf(totals.send)
  return money(amount + amount / 100n, currency)
}

export const preflightOf = (
  services: Pick<Services, 'db' | 'chart' | 'now' | 'settings'>,
  { number, sender, totals }: Draft,
): Promise<Preflight> =>
  readPreflight(services, sender, {
    send: moneyOf(totals.send),
    usdc: moneyOf(totals.usdc),
    rails: totals.rails,
    linesOver: (amount) => linesCostingOver(services.db, number, amount),
  })

/** Accepts every row or none. The batch's id comes from the draft's, so approving again is a replay. */
export async function approveDraft(
  services: ApprovalServices,
  draft: Draft,
  approval: Approval,
  actor: Caller,
): Promise<{ replayed: boolean }> {
  await requireSecondPerson(services.db, { thing: 'draft', madeBy: draft.createdBy }, actor)
  const id = derivedId('batch', 'draft', services.settings.chain.vault.toLowerCase(), draft.id)
  const body = { fingerprint: idDigits(draft.id) }
  try {
    const { replayed } = await services.intake.submit({ id, account: draft.sender }, body, () =>
      prepare(services, draft, id, approval, actor),
    )
    return { replayed }
  } catch (error) {
    // A warning that was found at the commit was rolled back with it. Store it now, so that it shows when the draft is
    // read again.
    const isStale = error instanceof Problem && error.code === 'draft_changed'
    if (!isStale || error.errors.length > 0) throw error
    const rows = await readyRows(services, draft)
    const ids = await transferIdsFor(services, draft.sender, rows, await lineagesOf(services.db, rows))
    await currentWarnings(services, draft, rows, ids)
    throw error
  }
}

async function prepare(
  services: ApprovalServices,
  draft: Draft,
  batchId: string,
  approval: Approval,
  actor: Caller,
): Promise<Omit<SendRequest, 'id' | 'fingerprint' | 'account'>> {
  const { sender } = draft
  const rows = await readyRows(services, draft)
  if ((approval.revision ?? draft.revision) !== draft.revision) throw changed()

  const lineages = await lineagesOf(services.db, rows)
  requireUnpaid(rows, lineages)
  // The ids are chosen before the warnings are read. An equal payment that is approved meanwhile then either shows
  // as a warning, or takes one of these ids, which the commit refuses.
  const ids = await transferIdsFor(services, sender, rows, lineages)
  const unsent = unsentLines(rows, ids)
  if (unsent.length > 0) {
    await removeRows(services, draft, unsent, actor, unsent.map(leftOutAsUnsent).concat(restoreWarnings(rows, ids)))
    throw changed()
  }
  const warnings = await currentWarnings(services, draft, rows, ids)
  const pricedRows = priceAllAgain(await services.market.pricer(sender.id), sender, rows)
  await requireDetails(services, sender, pricedRows)
  const priced = transfersOf(pricedRows, ids, warnings)
  const batch = { priced, totalSend: money(totalOf(priced, 'send'), sender.currency), errors: [] }
  const maxSend = approval.maxSend ?? defaultMaxSend(draft)
  const problem = maxSendProblem(batch, maxSend) ?? (await moneyProblem(services, batch, sender))
  if (problem) throw problem
  const accepted = (await preflightOf(services, draft)).warnings.concat(warnings)
  if (accepted.length > 0 && !approval.acceptWarnings) {
    const message = 'The draft has warnings. Read them, and accept them to go on.'
    throw fieldProblem('warnings_not_accepted', 'accept_warnings', message)
  }

  /** Acceptance holds the vault's lock, so no other approval can come between these checks and the commit. */
  async function alongside({ tx, now }: Commit): Promise<void> {
    const copies = await fileWarnings(tx, sender, draft)
    if (!copies.every((copy) => warnings.some((shown) => isDeepStrictEqual(shown, copy)))) throw changed()
    requireUnpaid(rows, await lineagesOf(tx, rows))
    const transferIds = ids.map(({ id }) => id)
    if ((await findByIds(tx, transferIds)).size > 0) throw changed()
    await insertRetries(
      tx,
      ids.flatMap(({ id, first }) => (first ? { transferId: id, first } : [])),
    )
    if (!(await markApproved(tx, draft, { batchId, closedBy: actor.keyId, closedAt: now, warnings: accepted })))
      throw changed()
    const [total, bound] = [batch.totalSend, maxSend].map(moneyJson)
    const detail = { batch_id: batchId, total_send: total, max_send: bound, warnings_accepted: accepted.length }
    await audit(tx, [{ actor, action: 'draft.approve', subject: draft.id, detail }], now)
  }
  return { actor: { keyId: draft.createdBy, name: draft.makerName }, priced, alongside }
}

function requireUnpaid(rows: DraftRow[], lineages: Lineages): void {
  const paid = rows.flatMap(({ line, retryOf }) => {
    const lineage = lineages.get(retryOf ?? -1)
    return lineage && lineage.isPaid !== false
      ? { field: '', message: `Take line ${line} out. ${paidSince(lineage)}` }
      : []
  })
  if (paid.length > 0) throw fieldsProblem('draft_changed', paid.slice(0, paidLinesShownMax))
}

const paidLinesShownMax = 20

/**
 * Reads the draft's warnings again. If one is new, it is stored and the approval is refused, since the approver has not
 * seen it.
 */
async function currentWarnings(
  services: ApprovalServices,
  draft: Draft,
  rows: DraftRow[],
  ids: RowId[],
): Promise<Finding[]> {
  const history = (await historyWarnings(services, draft.sender, rows, draft)).concat(restoreWarnings(rows, ids))
  const warnings = inLineOrder(draft.warnings.filter(({ code }) => !historyCodes.includes(code)).concat(history))
  const keyOf = ({ line, detail }: Finding): string => `${line} ${detail}`
  const shown = new Set(draft.warnings.map(keyOf))
  if (history.every((warning) => shown.has(keyOf(warning)))) return warnings
  await reviseDraft(services.db, draft, { warnings })
  throw changed()
}

const duplicateCodes = ['repeated_id', 'paid_before', 'over_rail_limit']

function transfersOf(rows: PricedRow[], ids: RowId[], warnings: Finding[]): PricedTransfer[] {
  const warned = new Set(warnings.filter(({ code }) => duplicateCodes.includes(code)).map(({ line }) => line))
  return rows.map(
    ({ line, rail, price, recipient, reference, externalId, metadata = null, purpose, sourceOfFunds }, row) => {
      const { id } = ids[row] as RowId
      return {
        id,
        row,
        rail,
        price,
        recipient,
        reference,
        externalId,
        metadata,
        purpose,
        sourceOfFunds,
        allowDuplicate: warned.has(line),
      }
    },
  )
}

/** Discards a draft, which is safe to repeat. The failed transfers that it would have retried can go in another draft. */
export async function discardDraft(
  { db, now }: Pick<Services, 'db' | 'now'>,
  id: string,
  actor: Caller,
): Promise<Draft> {
  await db.transaction(async (tx) => {
    const at = now()
    if (await discardOneDraft(tx, id, actor.keyId, at))
      await audit(tx, [{ actor, action: 'draft.discard', subject: id }], at)
  })
  const draft = (await findDraft(db, id)) as Draft
  if (draft.status === 'approved') throw closed(draft)
  return draft
}

export const draftExpiryTask = ({ db, now }: Pick<Services, 'db' | 'now'>): Task => ({
  name: 'draft-expiry',
  everyMs: 3_600_000,
  expireSeconds: 300,
  followsClock: true,
  async run() {
    await db.transaction((tx) => discardDraftsMadeBefore(tx, new Date(now().getTime() - draftKeptMs), now()))
  },
})
