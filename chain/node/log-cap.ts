import type { NodeRefusal } from './errors.ts'

/** Providers choose round numbers, so a few refusals find the cap exactly. The range that they suggest can be wrong. */
const usualCaps = [10_000, 5_000, 2_000, 1_000, 500, 100, 50, 10, 5, 2, 1] as const

/** How many blocks one node lets `eth_getLogs` cover. */
export interface LogCap {
  readonly blocks: number
  /** Takes note that a range was refused, and gives the width to try next. */
  narrow(refusedBlocks: number, refusal: NodeRefusal): number
}

/** Whether the refusal shows a cap on the range. Too many results, a missing block and a passing fault do not. */
function isAboutWidth({ code, message }: NodeRefusal): boolean {
  if (/result|response size|answer is too large|head|not found|unknown block/i.test(message)) return false
  return code === -32614 || /range|blocks|HTTP 413/i.test(message)
}

export function createLogCap(): LogCap {
  let blocks: number = usualCaps[0]
  return {
    get blocks(): number {
      return blocks
    },
    narrow(refusedBlocks: number, refusal: NodeRefusal): number {
      if (!isAboutWidth(refusal)) return Math.ceil(refusedBlocks / 2)
      blocks = Math.min(blocks, usualCaps.find((cap) => cap < refusedBlocks) ?? 1)
      return blocks
    },
  }
}
