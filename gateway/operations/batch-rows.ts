import { type FieldError, Problem } from '../platform/problem.ts'
import type { QuoteRequest } from '../pricing/price.ts'
import type { Recipient } from '../records/transfers/transfer.ts'
import { checkRecipient, checkReference, type TransferDetails } from './transfers.ts'

/** A batch's row, after the checks that need no prices. What failed its check is left out, and has an error. */
export interface CheckedRow extends Omit<TransferDetails, 'recipient'> {
  quote?: QuoteRequest
  recipient?: Recipient
  errors?: FieldError[]
}

/** A batch that will be refused anyway is checked no further than this. A dry run goes on. */
export const refusalErrorsMax = 100

/** The errors of a row's problem, each with its code. A problem that names no field, such as stale rates, is thrown on. */
export function errorsOf(error: unknown): FieldError[] {
  if (!(error instanceof Problem) || error.errors.length === 0) throw error
  return error.errors.map((each) => ({ ...each, code: error.code }))
}

/** Gives what `check` does. If that refuses the row, it adds to `errors` instead, so that the next check still runs. */
export function attempt<Value>(errors: FieldError[], check: () => Value): Value | undefined {
  try {
    return check()
  } catch (error) {
    errors.push(...errorsOf(error))
    return undefined
  }
}

export function checkRow(given: TransferDetails & { quote: QuoteRequest }): CheckedRow {
  const { rail } = given.quote
  const errors: FieldError[] = []
  const recipient = attempt(errors, () => checkRecipient(rail, given.recipient))
  const reference = attempt(errors, () => checkReference(rail, given.reference))
  return { ...given, recipient, reference, errors: errors.length > 0 ? errors : undefined }
}
