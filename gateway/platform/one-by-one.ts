import pLimit, { type LimitFunction } from 'p-limit'

/** Runs `work` once all that came before it under the same key has ended. */
export type OneByOne = <Value>(key: string, work: () => Promise<Value>) => Promise<Value>

export function oneByOne(): OneByOne {
  const lines = new Map<string, { inLine: LimitFunction; length: number }>()
  return async (key, work) => {
    const line = lines.get(key) ?? { inLine: pLimit(1), length: 0 }
    lines.set(key, line)
    line.length++
    try {
      return await line.inLine(work)
    } finally {
      if (--line.length === 0) lines.delete(key)
    }
  }
}
