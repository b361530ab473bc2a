import type { Break, Particulars } from './break.ts'

/** A break that stands until the check that found it looks there again, and finds it mended. */
export interface OpenBreak extends Break {
  subject: string
  check: string
  particulars?: Particulars
  /** Where it is, in its check's own terms: a block, a transfer's sequence, a lap over a statement. */
  at?: number
  /** What the witness said, so that it can be judged again after the witness has forgotten it. */
  said?: unknown
}

export interface ProviderCheckpoint {
  /** The last event whose transfer has been looked for at this provider. */
  event: number
  /** Where new lines start. */
  cursor: string | null
  /** Lines that could not be judged yet, because their transfers were still moving. */
  pending: Record<string, unknown>
  /** Counts the readings of the whole statement, from 1. Each is followed by a sweep over the transfers. */
  lap: number
  lapCursor: string | null
  /** The last transfer that the sweep has passed. Null while the lap is still reading. */
  sweptTo: number | null
  /** The time of the oldest line that the provider still gives, in epoch milliseconds. */
  oldestLineAt: number | null
}

/** How far each check has come. A field that starts with `old` is where its next slice of old history begins. */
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
  lap: 1,
  lapCursor: null,
  sweptTo: null,
  oldestLineAt: null,
})
