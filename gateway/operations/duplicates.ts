import { formatMoney } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import type { FieldError } from '../platform/problem.ts'
import { findOriginals, type Payment } from '../records/transfers/originals.ts'

export interface LabelledPayment extends Payment {
  id: string
  allowDuplicate?: boolean
  /** Its place in a batch, counted from 0. */
  row?: number
}

/** One request's payments. */
export interface Sending {
  account: { number: number }
  priced: LabelledPayment[]
}

/** Knows what has been paid lately, and what the requests before this one are about to pay. */
export interface Duplicates {
  errorsIn(sending: Sending): FieldError[]
  /** Notes a request that is being accepted. */
  add(sending: Sending): void
}

const windowMs = 72 * 3_600_000

/**
 * A request fixes one of the two amounts, and the other moves with the rate, so either being equal is enough. The
 * recipient's account counts only where the external id is a label, which many payments share.
 */
function likenesses(account: number, { externalId, recipient, price }: Payment, isLabel: boolean): string[] {
  if (!externalId) return []
  const payment = JSON.stringify([account, externalId, isLabel && recipient.account])
  return [`${payment} sends ${price.send.amount}`, `${payment} receives ${formatMoney(price.receive)}`]
}

function errorFor({ row }: LabelledPayment, original: string): FieldError {
  const message = `It has the external_id and amount of ${original}. To pay it again, set allow_duplicate.`
  if (row === undefined) return { field: 'external_id', message }
  return { field: `transfers.${row}.external_id`, message, row, code: 'duplicate_transfer' }
}

/** To catch duplicates among requests that arrive at the same time, call this under acceptance's lock. */
export async function readDuplicates(db: Database, sendings: Sending[], now: Date): Promise<Duplicates> {
  const isChecked = (payment: LabelledPayment): boolean => Boolean(payment.externalId) && !payment.allowDuplicate
  const wanted = sendings.flatMap(({ account, priced }) =>
    priced.filter(isChecked).map((payment) => ({ account: account.number, payment })),
  )
  const { originals: stored, isLabel } = await findOriginals(db, wanted, new Date(now.getTime() - windowMs))
  const keysOf = (account: number, payment: Payment): string[] =>
    likenesses(account, payment, isLabel(account, payment.externalId))
  const accepting = new Map<string, string>()

  return {
    errorsIn({ account, priced }) {
      const errors: FieldError[] = []
      if (wanted.length === 0) return errors
      const rows = new Map<string, string>()
      for (const payment of priced) {
        const keys = keysOf(account.number, payment)
        const original = stored.get(payment) ?? keys.map((key) => accepting.get(key) ?? rows.get(key)).find(Boolean)
        if (original && isChecked(payment)) errors.push(errorFor(payment, original))
        if (!original) for (const key of keys) rows.set(key, `row ${payment.row}`)
      }
      return errors
    },
    add(sending) {
      if (wanted.length === 0 || sending === sendings.at(-1)) return
      for (const payment of sending.priced) {
        for (const key of keysOf(sending.account.number, payment)) {
          if (!accepting.has(key)) accepting.set(key, payment.id)
        }
      }
    },
  }
}

/** For a preview, which stores nothing. */
export const duplicateErrors = async (db: Database, sending: Sending, now: Date): Promise<FieldError[]> =>
  (await readDuplicates(db, [sending], now)).errorsIn(sending)
