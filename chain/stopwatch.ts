export interface Stopwatch {
  /** How long it has been given this same `state`, without a reset. */
  unchangedForMs(state: string | number): number
  reset(): void
}

export function createStopwatch(now: () => Date): Stopwatch {
  let started: { state: string | number; atMs: number } | undefined
  return {
    unchangedForMs(state: string | number): number {
      const nowMs = now().getTime()
      if (started?.state !== state) started = { state, atMs: nowMs }
      return nowMs - started.atMs
    },
    reset(): void {
      started = undefined
    },
  }
}
