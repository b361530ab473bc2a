// What a bank's file says about our payments. Findings name no party and no account, because they are kept for good.
import { hash } from 'node:crypto'
import { formatAmount, money } from '../../../ledger/money.ts'
import { answerForCode } from '../../codes.ts'
import { find, type XmlElement } from '../../formats/xml.ts'
import { type BankAmount, bankAmountAsMoney } from '../../iso20022/amount.ts'
import { type BankStatement, type BankTransaction, type CamtEntry, readCamt } from '../../iso20022/camt.ts'
import { UnreadableFile } from '../../iso20022/document.ts'
import { readPain001 } from '../../iso20022/pain001.ts'
import { type BankStatus, readPain002, type StatusReport } from '../../iso20022/pain002.ts'
import type { RejectionCode } from '../../rail.ts'
import { sepaCredit } from '../../rules/sepa.ts'
import { fingerprint } from '../adapter.ts'
import { isOwnMessage, ownId, type Refusal } from './payments.ts'

export interface Alert {
  subject: string
  summary: string
}

export type ReportedStatus =
  /** `held`: the bank is still checking it, or waits for us to confirm its payee. It has not accepted it. */
  | { kind: 'accepted' | 'held' | 'duplicate' }
  | { kind: 'paid'; receipt: string | null }
  | { kind: 'refused'; refusal: Refusal; level: Level }

type Level = 'file' | 'block' | 'payment'

export type Finding =
  | { kind: 'sent'; messageId: string; payments: { id: string; cents: string; details: string }[] }
  /** A key that was closed before it was in any file. */
  | { kind: 'recalled'; id: string; cents: string; details: string }
  /** `others` is for the file's payments that are not listed. */
  | {
      kind: 'status'
      messageId: string
      listed: Record<string, ReportedStatus>
      others: ReportedStatus | null
      toldAtMs?: number
    }
  | { kind: 'debit'; id: string; cents: string | null; messageId?: string; reference: string | null; told: string }
  | { kind: 'block_debit'; messageId: string; cents: string }
  | { kind: 'return'; id: string; cents: string; reference: string | null; code: RejectionCode; nativeCode: string }
  | { kind: 'balance'; cents: string; date: string; toldAtMs: number }
  | ({ kind: 'alert' } & Alert)

/** The order of applying: a file before its status, and its rejections before a debit for the remaining payments. */
export const readingOrder: Finding['kind'][] = ['sent', 'status', 'debit', 'block_debit', 'return', 'balance', 'alert']

export function findingsIn(document: XmlElement, iban: string): Finding[] {
  if (find(document, 'CstmrCdtTrfInitn')) return [sentFile(readPain001(document))]
  if (find(document, 'CstmrPmtStsRpt')) return statusFindings(readPain002(document))
  // An intraday report is skipped. The day's statement repeats it all, and a return must be found only once.
  if (find(document, 'BkToCstmrAcctRpt'))
    throw new UnreadableFile('It is a camt.052 report. Give the camt.053 or camt.054.')
  return readCamt(document).flatMap((statement) => statementFindings(statement, iban))
}

export function sentFile({ messageId, payments }: ReturnType<typeof readPain001>): Finding {
  const own = payments.flatMap(({ endToEndId, euroCents, iban }) => {
    const id = ownId(endToEndId)
    return id ? [{ id, cents: String(euroCents), details: fingerprint(euroCents, 'EUR', iban) }] : []
  })
  return { kind: 'sent', messageId, payments: own }
}

const duplicateCodes = /^(DU0\d|AM05|DUPL|RF01)$/
const duplicateWords = /dupli|already|not unique|doppel|dubbel|doublon|bereits|déjà/i
/** Reason codes that concern our own account, at whichever level they are given. */
const ownAccountCodes = /^(AC02|AC05|AC10|AC13|DS(?!02|04)\w\w)$/
/** Reason codes that concern our own account when a whole block or file is refused. */
const accountCodes = /^(AC01|AC04|AC06|AG01|AG03|RC01)$/

/** An order that an authorised person has cancelled at the bank. */
const cancelledCode = 'DS02'
/** Verification of Payee: a close match, no match, and a payee that could not be checked. `RCVC` is a match. */
const payeeDoubts: Record<string, string> = {
  RVMC: 'nearly matches',
  RVNM: 'does not match',
  RVNA: 'could not be checked',
}
/** `RVCM` is a file or a block with such payees, and `PATC` one that waits for another signature. */
const heldStatuses = ['PDNG', 'PATC', 'RVCM', ...Object.keys(payeeDoubts)]

const codeIn = (reasons: (string | null)[], fallback: string): string =>
  reasons.find((reason) => /^[A-Z0-9]{2,8}$/.test(reason ?? '')) ?? fallback

function rejectionCodeFor(nativeCode: string): RejectionCode {
  const answer = answerForCode(sepaCredit, nativeCode)
  return answer.kind === 'rejected' ? answer.code : 'other'
}

/** `levels` run from the deepest up. The deepest status counts, and the deepest reason. */
function reportedStatusOf(
  levels: (BankStatus & { level: Level })[],
  receipt: string | null = null,
): ReportedStatus | null {
  // That a payee matches says nothing of what the bank will do.
  const status = levels.find((each) => each.status && each.status !== 'RCVC')?.status
  if (!status) return null
  if (heldStatuses.includes(status)) return { kind: 'held' }
  if (status === 'ACSC' || status === 'ACCC') return { kind: 'paid', receipt }
  if (status !== 'RJCT' && status !== 'CANC') return { kind: 'accepted' }

  const isDuplicate = ({ reasons, remarks }: BankStatus): boolean =>
    reasons.some((reason) => duplicateCodes.test(reason)) || remarks.some((remark) => duplicateWords.test(remark))
  if (levels.some(isDuplicate)) return { kind: 'duplicate' }

  const { reasons, level } = (levels.find((each) => each.reasons.length > 0) ??
    levels.find((each) => each.status)) as (typeof levels)[number]
  const nativeCode = codeIn(reasons, status)
  const refused = (refusal: Refusal): ReportedStatus => ({ kind: 'refused', refusal, level })
  if (nativeCode === cancelledCode) return refused({ kind: 'recalled' })
  const answer = answerForCode(sepaCredit, nativeCode)
  if (answer.kind === 'try_later') return refused({ kind: 'failed', code: answer.code, nativeCode })
  if (ownAccountCodes.test(nativeCode) || (level !== 'payment' && accountCodes.test(nativeCode))) {
    return refused({ kind: 'failed', code: 'rail_unavailable', nativeCode, isOutage: true })
  }
  return refused({ kind: 'rejected', code: level === 'payment' ? rejectionCodeFor(nativeCode) : 'other', nativeCode })
}

function statusFindings(report: StatusReport): Finding[] {
  const { messageId } = report
  // Other software may send files from the same account.
  if (!isOwnMessage(messageId)) return []
  const file = { ...report, level: 'file' } as const
  const blocks = report.blocks.map((block) => ({ ...block, level: 'block' }) as const)
  const listed: Record<string, ReportedStatus> = {}
  let isAnyUnnamed = false
  for (const block of blocks) {
    for (const payment of block.payments) {
      const id = ownId(payment.endToEndId)
      const reported = reportedStatusOf([{ ...payment, level: 'payment' }, block, file], payment.bankReference)
      if (id && reported) listed[id] = reported
      isAnyUnnamed ||= !id
    }
  }
  const others = isAnyUnnamed ? null : reportedStatusOf([...blocks.slice(0, 1), file])
  const summary = `The bank’s report on file ${messageId} speaks of a payment without its EndToEndId. Ask the bank which.`
  return [
    { kind: 'status', messageId, listed, others, toldAtMs: Date.parse(report.createdAt ?? '') || undefined },
    ...(isAnyUnnamed ? [{ kind: 'alert', subject: `unnamed ${messageId}`, summary } as const] : []),
    ...payeeAlerts(report),
  ]
}

const payeesNamedMax = 20

function payeeAlerts({ messageId, status, blocks }: StatusReport): Finding[] {
  const doubted = blocks
    .flatMap(({ payments }) => payments)
    .flatMap(({ endToEndId, status }) => {
      const [id, doubt] = [ownId(endToEndId), payeeDoubts[status ?? '']]
      return id && doubt ? [`that of tr_${id.slice(0, 32)} ${doubt}`] : []
    })
  const isDoubted = [status, ...blocks.map((block) => block.status)].some((each) => each?.startsWith('RV'))
  if (doubted.length === 0 && !isDoubted) return []
  const more = doubted.length > payeesNamedMax ? `, and ${doubted.length - payeesNamedMax} more` : ''
  const which = doubted.length > 0 ? `: ${doubted.slice(0, payeesNamedMax).join(', ')}${more}` : ', and has doubts'
  const summary = `The bank has compared the payees’ names in file ${messageId} with their accounts${which}. It may hold the file until you confirm or cancel it there.`
  return [{ kind: 'alert', subject: `payees ${messageId}`, summary }]
}

function centsOf(amount: BankAmount | null): string | null {
  const read = amount && bankAmountAsMoney(amount)
  return read?.currency === 'EUR' ? String(read.amount) : null
}

export const euros = (cents: string | bigint): string => `${formatAmount(money(BigInt(cents), 'EUR'))} EUR`

function statementFindings({ kind, id, createdAt, account, closing, entries }: BankStatement, iban: string): Finding[] {
  if (account.replaceAll(' ', '').toUpperCase() !== iban) {
    const summary = `The bank’s ${kind} ${id} is of another account than the debtor’s, ending ${account.slice(-4)}, and was not used. Check debtor.iban, or keep that account’s files out of the inbox.`
    return [{ kind: 'alert', subject: `account ${hash('sha256', account).slice(0, 12)}`, summary }]
  }
  const findings = entries
    .filter(({ isBooked }) => isBooked)
    .flatMap((entry) => entry.transactions.flatMap((transaction) => movementOf(entry, transaction, kind) ?? []))
  const cents = centsOf(closing?.amount ?? null)
  if (cents === null) return findings
  return [
    ...findings,
    { kind: 'balance', cents, date: closing?.date ?? '', toldAtMs: Date.parse(createdAt ?? '') || 0 },
  ]
}

function movementOf(entry: CamtEntry, transaction: BankTransaction, told: string): Finding | undefined {
  const { endToEndId, amount, direction, returned } = transaction
  const id = ownId(endToEndId)
  const cents = centsOf(amount)
  const isAlone = entry.transactions.length === 1
  const reference = transaction.bankReference ?? (isAlone ? entry.bankReference : null)

  if (direction === 'debit') {
    if (returned) return undefined
    const references = [transaction.blockId, transaction.messageId, entry.batch?.blockId, entry.batch?.messageId]
    const messageId = references.find(isOwnMessage)
    if (id) return { kind: 'debit', id, cents, messageId, reference, told }
    const total = centsOf(entry.amount)
    return messageId && total ? { kind: 'block_debit', messageId, cents: total } : undefined
  }

  if (!returned && id) {
    const summary = `The bank credited money under the EndToEndId of tr_${id}, and did not call it a return. Nobody has been refunded. If it is one, book it on that transfer.`
    return { kind: 'alert', subject: `credit ${id}`, summary }
  }
  if (!returned || (endToEndId && !id)) return undefined
  const nativeCode = codeIn([returned.reason], 'RRTN')
  if (id && cents) return { kind: 'return', id, cents, reference, code: rejectionCodeFor(nativeCode), nativeCode }
  const { value, currency } = amount ?? entry.amount
  const what = `${value} ${currency} on ${entry.bookedOn}, bank reference ${reference ?? entry.bankReference ?? 'none'}`
  const summary = `A payment came back (${nativeCode}) with no ${id ? 'amount in euros' : 'EndToEndId'}: ${what}. Nobody has been refunded. Ask the bank which payment it was, and book the return on that transfer.`
  return { kind: 'alert', subject: `return ${what}`, summary }
}
