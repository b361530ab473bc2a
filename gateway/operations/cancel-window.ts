import type { Database } from '../platform/database.ts'
import { recordsBySequence, type TransferRecord } from '../records/transfers/read.ts'
import type { Transfer } from '../records/transfers/transfer.ts'
import type { Settings } from '../saga/settings.ts'
import { sequencesOf } from '../saga/step.ts'
import { estimateArrival } from './delays.ts'

/**
 * The sequences of those that their sender may no longer cancel. A refund is at the old rate, so a sender who could
 * cancel for as long as a slow rail takes would hold a free option on the currency.
 */
export async function pastCancelWindow(
  tx: Database,
  transfers: Transfer[],
  settings: Settings,
  now: Date,
): Promise<Set<number>> {
  // A cancel that was asked for in time may be repeated.
  const old = transfers.filter(
    ({ createdAt, progress }) => now.getTime() - createdAt.getTime() > settings.cancelWindowMs && !progress.cancel,
  )
  const records = old.length > 0 ? await recordsBySequence(tx, sequencesOf(old)) : []
  return new Set(records.filter((record) => !isDelayOurs(record, settings, now)).map(({ sequence }) => sequence))
}

/** A sender can choose a recipient whose account is full, so that delay is not ours. */
function isDelayOurs(record: TransferRecord, settings: Settings, now: Date): boolean {
  const { retry, attempts } = record.progress
  if (attempts.length === 0) return true
  const { delay } = estimateArrival(record, settings, now)
  const failedAtLimit = retry?.cause === 'attempt_failed' && attempts.at(-1)?.code === 'limit_reached'
  return delay !== null && delay.code !== 'limit_reached' && !failedAtLimit
}
