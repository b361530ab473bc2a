import type { Hash, Hex } from 'viem'
import type { Call } from '../../node/transport.ts'

/** A number is the seconds between blocks. */
export type MiningMode = 'auto' | 'manual' | number

/** One thing to do again after a restart. */
export type Step =
  | { kind: 'snapshot'; file: string; blockNumber: number }
  | { kind: 'edit'; call: Call }
  /** Not part of a snapshot, so the last one of each name is repeated after it. */
  | { kind: 'setting'; name: string; call: Call }
  | { kind: 'mining'; mode: MiningMode }
  | { kind: 'rollback'; depth: number; toBlock: number }
  | { kind: 'block'; number: number; hash: Hash; timestamp: number; baseFee: Hex; sends: Call[] }

export type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>
