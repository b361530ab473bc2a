import { setImmediate as nextTurn } from 'node:timers/promises'
import { type FieldError, Problem } from '../platform/problem.ts'
import type { QuoteRequest } from '../pricing/price.ts'
import type { TransferDetails } from './transfers.ts'

/** A batch's row, after the checks that need no rail and no prices. One that failed them has only errors. */
export type BatchRow =
  | (TransferDetails & { quote: QuoteRequest; isNameComparable: boolean; errors?: undefined })
  | { quote?: undefined; errors: FieldError[] }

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

const sliceMs = 10

/** Lets other requests be served between rows, since a user's own check may take any time. */
export async function mapInSlices<Row, Result>(rows: Row[], work: (row: Row) => Result): Promise<Result[]> {
  const results: Result[] = []
  let sliceEndsAt = performance.now() + sliceMs
  for (const row of rows) {
    results.push(work(row))
    if (performance.now() < sliceEndsAt) continue
    await nextTurn()
    sliceEndsAt = performance.now() + sliceMs
  }
  return results
}
