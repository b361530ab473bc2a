import { decimalsOf } from '../../ledger/money.ts'
import type { RailRules } from '../rules.ts'

export const railProfiles = ['instant', 'realistic'] as const

export type RailProfile = (typeof railProfiles)[number]

/** The least and the most. Short times are likelier than long ones. */
export type SecondsRange = readonly [number, number]

/** How a simulated provider treats its callers, beyond the rules of its rail. */
export interface Habits {
  /** How long a call takes, in real time. */
  callSeconds: SecondsRange
  /** How long after a submit its result exists. A rail that takes days still takes them to pay. */
  resultSeconds: SecondsRange
  /** Calls past this many in any second are refused. With a limit, every call is recorded. */
  requestsPerSecondMax: number | null
  /** About what the provider can pay between two refills. */
  floatEur: number | null
  floatRefillSeconds: number
  /** With `prompts`, a callback only names a key to ask about. With `only`, a callback is the one way to learn a result. */
  callbacks: 'none' | 'prompts' | 'only'
  /** How many payouts one request may carry. */
  submitManyMax: number
  recalls: boolean
}

const instant: Habits = {
  callSeconds: [0, 0],
  resultSeconds: [0, 0],
  requestsPerSecondMax: null,
  floatEur: null,
  floatRefillSeconds: 300,
  callbacks: 'none',
  submitManyMax: 1,
  recalls: true,
}

const realistic = ({ recallable, simulation }: RailRules): Habits => ({
  callSeconds: [0.2, 8],
  resultSeconds: [2, 180],
  requestsPerSecondMax: 20,
  floatEur: 250_000,
  floatRefillSeconds: 300,
  callbacks: 'prompts',
  submitManyMax: 1,
  recalls: recallable,
  ...simulation.habits,
})

export function habitsOf(rules: RailRules, profile: RailProfile, ...changes: (Partial<Habits> | undefined)[]): Habits {
  const given = changes.flatMap((change) => Object.entries(change ?? {})).filter(([, value]) => value !== undefined)
  return { ...(profile === 'realistic' ? realistic(rules) : instant), ...Object.fromEntries(given) }
}

/** The time that a draw from 0 to 1 stands for. Each doubling of it is about as likely as the next. */
export function msWithin([least, most]: SecondsRange, draw: number): number {
  const [leastMs, mostMs] = [least * 1_000 + 1, most * 1_000 + 1]
  return Math.round(leastMs * (mostMs / leastMs) ** draw) - 1
}

const eurPerUsd = 0.86

/** A rail that has no sample rate is taken to have a weak currency, so that its float is not too small. */
export const floatOf = ({ currency, simulation: { sampleRate = '1000' } }: RailRules, floatEur: number): bigint =>
  BigInt(Math.round(floatEur * Math.round((Number(sampleRate) / eurPerUsd) * 10 ** decimalsOf(currency))))
