import { hash } from 'node:crypto'
import type { RailProfile } from './habits.ts'

/** Each rate is a share, from 0 to 1. */
export interface FaultRates {
  /** Of payouts: refused for a fault of the account. */
  rejection: number
  /** Of payouts on a rail that has returns: paid, and then sent back. */
  return: number
  /** Of payouts: recorded, but the first submit throws. */
  replyLost: number
  /** Of each rail's ten-second windows: the rail is down for the first five seconds. */
  outage: number
  /** Of attempts: closed unpaid, which uses up the key. */
  failure: number
  /** Of payouts at a provider that calls back: the result exists at once, and its callback overtakes the reply. */
  callbackEarly: number
  /** Of callbacks: sent twice. */
  callbackTwice: number
  /** Of callbacks: never sent. */
  callbackLost: number
}

export interface Faults {
  strikes(fault: keyof FaultRates, subject: string): boolean
  /** From 0 to 1, and always the same for a purpose and a subject. */
  draw(purpose: string, subject: string): number
  /** One of `choices`, and always the same one for a subject. */
  pick<T>(choices: T[], subject: string): T | undefined
}

const steadyRates = { rejection: 0, return: 0, replyLost: 0, outage: 0 }
const flakyRates = { rejection: 0.03, return: 0.02, replyLost: 0.05, outage: 0.05 }
const ratesByProfile = {
  instant: { failure: 0, callbackEarly: 0, callbackTwice: 0, callbackLost: 0 },
  realistic: { failure: 0.05, callbackEarly: 0.05, callbackTwice: 0.1, callbackLost: 0.1 },
}

const outageWindowMs = 10_000
const outageMs = 5_000

/** Every draw is a hash of the seed and its subject, so processes agree and the order of calls changes nothing. */
export function createFaults(
  profile: RailProfile,
  seed: number | undefined,
  overrides: Partial<FaultRates> = {},
): Faults {
  const defaults: FaultRates = { ...(seed === undefined ? steadyRates : flakyRates), ...ratesByProfile[profile] }
  for (const [fault, rate = 0] of Object.entries(overrides)) {
    if (!Object.hasOwn(defaults, fault) || !(rate >= 0 && rate <= 1)) {
      throw new RangeError(`faults.${fault}: give a rate from 0 to 1 for any of ${Object.keys(defaults).join(', ')}.`)
    }
  }
  const draw = (purpose: string, subject: string): number =>
    Number.parseInt(hash('sha256', `${seed ?? 0} ${purpose} ${subject}`).slice(0, 8), 16) / 2 ** 32
  return {
    strikes(fault, subject): boolean {
      const rate = overrides[fault] ?? defaults[fault]
      return rate > 0 && draw(fault, subject) < rate
    },
    draw,
    pick: (choices, subject) => choices[Math.floor(draw('pick', subject) * choices.length)],
  }
}

export const inFlakyOutage = (faults: Faults, rail: string, nowMs: number): boolean =>
  nowMs % outageWindowMs < outageMs && faults.strikes('outage', `${rail} ${Math.floor(nowMs / outageWindowMs)}`)
