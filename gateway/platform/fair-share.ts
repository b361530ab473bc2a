/** Runs `work` once `weight` of the capacity is free. No weight may be more than the capacity. */
export type FairShare = <Value>(holder: string, weight: number, work: () => Promise<Value>) => Promise<Value>

interface Waiting {
  weight: number
  start(): void
}

/** A capacity whose holders take turns, so that one with a long line delays another by one piece of work at most. */
export function fairShare(capacity: number): FairShare {
  /** In the order of their next turns. */
  const lines = new Map<string, Waiting[]>()
  let free = capacity

  function startWhatFits(): void {
    for (const [holder, line] of lines) {
      const next = line[0] as Waiting
      // Nothing passes it, or a stream of light work would keep heavy work waiting for ever.
      if (next.weight > free) return
      free -= next.weight
      line.shift()
      lines.delete(holder)
      if (line.length > 0) lines.set(holder, line)
      next.start()
    }
  }

  return async (holder, weight, work) => {
    await new Promise<void>((start) => {
      const line = lines.get(holder) ?? []
      line.push({ weight, start })
      lines.set(holder, line)
      startWhatFits()
    })
    try {
      return await work()
    } finally {
      free += weight
      startWhatFits()
    }
  }
}
