/** A line in which holders take turns, so that one with much waiting delays another by one item at most. */
export interface FairLine<Item> {
  add(holder: string, item: Item): void
  /** Takes the next item, if there is one and `fits` agrees. */
  take(fits?: (item: Item) => boolean): Item | undefined
}

export function fairLine<Item>(): FairLine<Item> {
  /** In the order of their next turns. */
  const lines = new Map<string, Item[]>()
  return {
    add(holder, item) {
      if (!lines.get(holder)?.push(item)) lines.set(holder, [item])
    },
    take(fits = () => true) {
      const [[holder, line] = ['', []]] = lines
      if (line.length === 0 || !fits(line[0] as Item)) return undefined
      lines.delete(holder)
      if (line.length > 1) lines.set(holder, line)
      return line.shift()
    },
  }
}

/** Runs `work` once `weight` of the capacity is free. No weight may be more than the capacity. */
export type FairShare = <Value>(holder: string, weight: number, work: () => Promise<Value>) => Promise<Value>

export function fairShare(capacity: number): FairShare {
  const line = fairLine<{ weight: number; start(): void }>()
  let free = capacity

  // Nothing passes one that does not fit yet, or a stream of light work would keep heavy work waiting for ever.
  function startWhatFits(): void {
    const next = line.take(({ weight }) => weight <= free)
    if (!next) return
    free -= next.weight
    next.start()
    startWhatFits()
  }

  return async (holder, weight, work) => {
    await new Promise<void>((start) => {
      line.add(holder, { weight, start })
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
