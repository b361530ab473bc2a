import { isDeepStrictEqual } from 'node:util'
import { type Money, type MoneyJson, money, moneyJson, parseMoney } from '../../../ledger/index.ts'
import type { Finding } from '../../payroll/table.ts'
import { dayMs } from '../../platform/calendar.ts'
import { giveWay } from '../../platform/give-way.ts'
import { derivedId, idDigits } from '../../platform/ids.ts'
import type { Task } from '../../platform/jobs.ts'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import { audit } from '../../records/audit.ts'
import { type DraftRow, readDraftRows } from '../../records/draft-rows.ts'
import {
  type Draft,
  discardDraftsMadeBefore,
  discardOneDraft,
  findDraft,
  markApproved,
  reviseWarnings,
} from '../../records/drafts.ts'
import { surelyUnpaidAmong } from '../../records/transfers/earlier.ts'
import type { Commit } from '../../saga/step.ts'
import { type PricedTransfer, type SendRequest, totalOf } from '../admit.ts'
import { requireSecondPerson } from '../approval.ts'
import { maxSendProblem, moneyProblem } from '../batches.ts'
import type { Caller } from '../callers.ts'
import type { Services } from '../services.ts'
import { quoteFor } from './price-rows.ts'
import { fileWarnings, historyCodes, historyWarnings, inLineOrder, type Outlook, readOutlook } from './warnings.ts'

export type ApprovalServices = Pick<Services, 'db' | 'chart' | 'intake' | 'market' | 'now' | 'settings'>

export interface Approval {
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

export const outlookOf = (
  services: Pick<Services, 'db' | 'chart' | 'settings'>,
  { sender, totals }: Draft,
): Promise<Outlook> =>
  readOutlook(services, sender, { send: moneyOf(totals.send), usdc: moneyOf(totals.usdc), rails: totals.rails })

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
    // What overtook this approval at its commit could not be stored there, and must show when the draft is read again.
    const isOvertaken = error instanceof Problem && error.code === 'draft_changed'
    if (isOvertaken) await currentWarnings(services, draft, await readAllRows(services, draft))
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
  if (draft.status === 'invalid') {
    throw new Problem('draft_invalid', 'The draft has errors. Correct the file, and upload it again.')
  }
  const { sender } = draft
  const rows = draft.status === 'ready' ? await readAllRows(services, draft) : []
  if (rows.length !== draft.transferCount || draft.status !== 'ready') throw closed(draft)
  if ((approval.revision ?? draft.revision) !== draft.revision) throw changed()

  const warnings = await currentWarnings(services, draft, rows)
  const priced = await priceAgain(services, draft, rows, warnings)
  const batch = { priced, totalSend: money(totalOf(priced, 'send'), sender.currency), errors: [] }
  const maxSend = approval.maxSend ?? defaultMaxSend(draft)
  const problem = maxSendProblem(batch, maxSend) ?? (await moneyProblem(services, batch, sender))
  if (problem) throw problem
  const accepted = (await outlookOf(services, draft)).warnings.concat(warnings)
  if (accepted.length > 0 && !approval.acceptWarnings) {
    const message = 'The draft has warnings. Read them, and accept them to go on.'
    throw fieldProblem('warnings_not_accepted', 'accept_warnings', message)
  }

  /** Acceptance holds the vault's lock, so no other approval can come between these checks and the commit. */
  async function alongside({ tx, now }: Commit): Promise<void> {
    const copies = await fileWarnings(tx, sender, draft.digest)
    if (!copies.every((copy) => warnings.some((shown) => isDeepStrictEqual(shown, copy)))) throw changed()
    const retried = rows.flatMap(({ retryOf }) => retryOf ?? [])
    if (retried.length > 0 && (await surelyUnpaidAmong(tx, retried)).length < retried.length) {
      throw new Problem(
        'draft_changed',
        'A row has turned out to be paid. Discard this draft, and retry the batch again.',
      )
    }
    if (!(await markApproved(tx, draft, { batchId, closedBy: actor.keyId, closedAt: now, warnings: accepted })))
      throw changed()
    const [total, bound] = [batch.totalSend, maxSend].map(moneyJson)
    const detail = { batch_id: batchId, total_send: total, max_send: bound, warnings_accepted: accepted.length }
    await audit(tx, [{ actor, action: 'draft.approve', subject: draft.id, detail }], now)
  }
  return { actor: { keyId: draft.createdBy, name: draft.makerName }, priced, alongside }
}

async function readAllRows({ db }: Pick<Services, 'db'>, draft: Draft): Promise<DraftRow[]> {
  const rows: DraftRow[] = []
  for (let from = 0, limit = 2_000; from < draft.transferCount; from += limit) {
    rows.push(...(await readDraftRows(db, draft, { from, limit })))
  }
  return rows
}

/** Nobody accepts a warning that they were not shown: a new one is stored, and this approval refused. */
async function currentWarnings(services: ApprovalServices, draft: Draft, rows: DraftRow[]): Promise<Finding[]> {
  const history = await historyWarnings(services, draft.sender, rows, draft.digest)
  const warnings = inLineOrder(draft.warnings.filter(({ code }) => !historyCodes.includes(code)).concat(history))
  const keyOf = ({ line, detail }: Finding): string => `${line} ${detail}`
  const shown = new Set(draft.warnings.map(keyOf))
  if (history.every((warning) => shown.has(keyOf(warning)))) return warnings
  await reviseWarnings(services.db, draft, warnings)
  throw changed()
}

const duplicateCodes = ['repeated_id', 'paid_before', 'over_rail_limit']

async function priceAgain(
  { market, settings }: ApprovalServices,
  draft: Draft,
  rows: DraftRow[],
  warnings: Finding[],
): Promise<PricedTransfer[]> {
  const pricer = await market.pricer(draft.sender.id)
  const vault = settings.chain.vault.toLowerCase()
  const warnedOfDuplicate = new Set(
    warnings.filter(({ code }) => duplicateCodes.includes(code)).map(({ line }) => line),
  )
  const priced: PricedTransfer[] = []
  for (const [position, row] of rows.entries()) {
    await giveWay()
    const { line, rail, side, recipient, reference, externalId, metadata = null } = row
    try {
      const { price } = pricer(quoteFor(rail, side, row[side], draft.sender))
      pricer.checkPayable(rail, recipient, price.receive)
      // A retry's ids come from what it retries, so one that is made again after a restore names the same transfers.
      const id = derivedId('tr', vault, draft.retryOf ?? draft.id, row.retryOf ?? position)
      priced.push({
        id,
        row: position,
        rail,
        price,
        recipient,
        reference,
        externalId,
        metadata,
        allowDuplicate: warnedOfDuplicate.has(line),
      })
    } catch (error) {
      if (!(error instanceof Problem) || !error.errors[0]) throw error
      throw new Problem(error.code, `Line ${line} cannot be paid now. ${error.errors[0].message}`)
    }
  }
  return priced
}

const changed = (): Problem =>
  new Problem('draft_changed', 'The draft has a new warning, or was discarded, since it was shown. Read it again.')

const closed = ({ status }: Draft): Problem =>
  status === 'approved'
    ? new Problem('draft_closed', 'The draft has been approved. Cancel its batch to stop what can still be stopped.')
    : new Problem('draft_closed', 'The draft has been discarded. Upload the file again.')

/** Safe to repeat. It frees a retry's rows to be retried again. */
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
