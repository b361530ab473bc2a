import { z } from 'zod'
import { railProfiles } from '../../../rails/index.ts'
import { between, wholeBetween } from './fields.ts'

const share = between(0, 1).optional()

const secondsRange = (most: number) =>
  z
    .tuple([between(0, most, 'seconds'), between(0, most, 'seconds')], 'Give the least and the most, such as [2, 2].')
    .refine(([least, greatest]) => least <= greatest, 'Give the least first.')
    .optional()

const habits = z.strictObject({
  callSeconds: secondsRange(600),
  resultSeconds: secondsRange(86_400),
  requestsPerSecondMax: wholeBetween(1, 10_000).nullable().optional(),
  floatEur: between(1, 1e12).nullable().optional(),
  floatRefillSeconds: between(1, 365 * 86_400, 'seconds').optional(),
  callbacks: z.enum(['none', 'prompts', 'only']).optional(),
  submitManyMax: wholeBetween(1, 1_000).optional(),
  recalls: z.boolean().optional(),
})

/** How the corridors whose rail is 'simulated' behave. */
export const simulatorSchema = z.strictObject({
  profile: z.enum(railProfiles).optional(),
  flakySeed: wholeBetween(0, Number.MAX_SAFE_INTEGER).optional(),
  faults: z
    .strictObject({
      rejection: share,
      return: share,
      replyLost: share,
      outage: share,
      failure: share,
      callbackEarly: share,
      callbackTwice: share,
      callbackLost: share,
    })
    .optional(),
  habits: habits.optional(),
  habitsByRail: z.record(z.string(), habits).optional(),
})
