import type { Break, Particulars } from './break.ts'

/** A break stays open until the check that found it compares the same place again, and finds it mended. */
export interface OpenBreak extends Break {
  subject: string
  check: string
  particulars?: Particulars
  /** Where it is, in its check's own terms: a block, a transfer's sequence, a pass over a statement. */
  at?: number
  /** What the chain or the provider said, so that the break can be judged again after they have pruned that. */
  said?: unknown
}

export interface ProviderCheckpoint {
  /** The last event whose transfer has been looked for at this provider. */
  event: number
  /** Where the statement's new lines start. */
  cursor: string | null
  /** Lines that could not be judged yet, because their transfers were still moving. */
  pending: Record<string, unknown>
  /** Counts the readings of the whole statement, from 1. Each is followed by a sweep over the transfers. */
  pass: number
  /** How far this pass has read the statement. */
  passCursor: string | null
  /** The last transfer that the sweep has passed. Null while the pass is still reading. */
  sweptTo: number | null
  /** The time of the oldest line that the provider still gives, in epoch milliseconds. */
  oldestLineAt: number | null
}

/**
 * Reconciliation's watermarks: how far each check has come. They are apart from those of the saga and of the summaries,
 * so that a fault in one of those cannot hide itself. An `old` field is where a check's next slice of old history begins.
 */
export interface Checkpoint {
  block: number
  oldBlock: number
  /** Null before the first run, which compares every transfer. */
  journal: number | null
  oldSequence: number
  providers: Record<string, ProviderCheckpoint>
  breaks: OpenBreak[]
}

export const noCheckpoint = (): Checkpoint => ({
  block: -1,
  oldBlock: -1,
  journal: null,
  oldSequence: -1,
  providers: {},
  breaks: [],
})

export const noProviderCheckpoint = (): ProviderCheckpoint => ({
  event: 0,
  cursor: null,
  pending: {},
  pass: 1,
  passCursor: null,
  sweptTo: null,
  oldestLineAt: null,
})
