import type { Services } from './services.ts'

export interface Watch<State> {
  /** The sequences to watch, `first` to `last`. */
  first: number
  last: number
  read(): Promise<State>
  isOver(state: State): boolean
}

/** Another process may be the one that finishes the work, and only a look at the database shows that. */
const lookEveryMs = 250

/** Reads until the state is over, the time is up or the caller has gone, and gives the last reading. */
export async function waitFor<State>(
  { signals, closing }: Pick<Services, 'closing' | 'signals'>,
  { first, last, read, isOver }: Watch<State>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<State> {
  const deadline = performance.now() + timeoutMs
  let changed = false
  let wake = (): void => {}
  function onChange(sequences: number[]): void {
    changed ||= sequences.some((sequence) => sequence >= first && sequence <= last)
    if (changed) wake()
  }

  signals.on('statusChanged', onChange)
  try {
    for (;;) {
      changed = false
      const state = await read()
      const leftMs = deadline - performance.now()
      if (isOver(state) || leftMs <= 0 || signal?.aborted || closing.aborted) return state
      if (changed) continue
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, Math.min(leftMs, lookEveryMs))
        wake = (): void => {
          clearTimeout(timer)
          resolve()
        }
      })
    }
  } finally {
    signals.off('statusChanged', onChange)
  }
}
