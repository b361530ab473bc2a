import type { z } from 'zod'
import { type BatchRow, errorsOf, refusalErrorsMax } from '../../operations/batch-rows.ts'
import { fingerprintOf } from '../../records/requests.ts'
import { isComparable } from '../../screening/matching/index.ts'
import { parseJson, validate, valuesMaxIn } from '../read-request.ts'
import { batchEnvelope } from '../schemas/batches.ts'
import { batchRowBody } from '../schemas/transfers.ts'

export const batchBytesMax = 8 * 1024 * 1024
const rowErrorsMax = 10

export type BatchBody = Omit<z.output<typeof batchEnvelope>, 'transfers'> & { rows: BatchRow[]; fingerprint: string }

/** Parses a batch, and makes every check of its rows that needs no rail and no prices. It runs in the pool. */
export function readBatchBody(bytes: Buffer): BatchBody {
  const json = parseJson(bytes, valuesMaxIn(batchBytesMax))
  const { transfers, ...envelope } = validate(batchEnvelope, json)
  const rows: BatchRow[] = []
  let errorCount = 0
  for (const given of transfers) {
    const row = readRow(given)
    rows.push(row)
    // One row past the limit is kept, which tells `priceBatch` that the batch went on.
    if (errorCount >= refusalErrorsMax && !envelope.dry_run) break
    errorCount += row.errors?.length ?? 0
  }
  return { ...envelope, rows, fingerprint: fingerprintOf(json) }
}

function readRow(given: unknown): BatchRow {
  try {
    const row = validate(batchRowBody, given, rowErrorsMax)
    return { ...row, isNameComparable: !row.recipient || isComparable(row.recipient.name) }
  } catch (error) {
    return { errors: errorsOf(error) }
  }
}
