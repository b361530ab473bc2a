import { z } from '@hono/zod-openapi'
import { moneyJson } from '../../ledger/index.ts'
import { railNames, type Simulator } from '../../rails/index.ts'
import { type Route, route } from '../api/route.ts'
import { idOf, moneyShape, pageQuery, pageShape, time } from '../api/shapes/common.ts'
import { notFound } from '../problem.ts'
import type { Task } from '../workers.ts'
import { type Clock, runWhatFellDue, untilNothingIsDue } from './clock.ts'

const tag = 'Sandbox'
const yearSeconds = 366 * 86_400

export const payoutShape = z
  .object({
    transfer_id: z.string(),
    rail: z.enum(railNames),
    amount: moneyShape,
    status: z.enum(['pending', 'paid', 'rejected', 'recalled', 'returned']),
    receipt: z.string().nullable(),
    paid_at: time.nullable(),
  })
  .openapi('SandboxPayout')

export const sandboxRoutes = (simulator: Simulator, clock: Clock, tasks: Task[]): Route[] => [
  route({
    method: 'get',
    path: '/sandbox/payouts',
    name: 'listSandboxPayouts',
    tag,
    summary: 'List the simulated rails’ own records',
    access: 'client',
    query: z.strictObject({ transfer_id: idOf('tr').optional(), rail: z.enum(railNames).optional(), ...pageQuery }),
    answer: pageShape(payoutShape),
    async handle({ query: { transfer_id: transferId, rail, cursor, limit } }) {
      const page = await simulator.payouts({ transferId, rail, cursor: cursor?.toString(), limit })
      const data = page.records.map((record) => ({
        transfer_id: record.transferId,
        rail: record.rail,
        amount: moneyJson(record.amount),
        status: record.status,
        receipt: record.receipt,
        paid_at: record.paidAt?.toISOString() ?? null,
      }))
      return { data, next_cursor: page.nextCursor }
    },
  }),
  route({
    method: 'get',
    path: '/sandbox/clock',
    name: 'getClock',
    tag,
    summary: 'Read the sandbox’s time',
    access: 'client',
    answer: z.object({ now: time }),
    handle: async () => ({ now: clock.now().toISOString() }),
  }),
  route({
    method: 'post',
    path: '/sandbox/clock',
    name: 'advanceClock',
    tag,
    summary: 'Move time forward for quotes, locks, retries and rails',
    description: 'It answers once what fell due has run.',
    access: 'client',
    body: z.strictObject({
      advance_seconds: z
        .number()
        .min(0)
        .max(10 * yearSeconds),
    }),
    answer: z.object({ now: time }),
    async handle({ gateway, body }) {
      // A transfer that was sent just before this call is meant to have met the old time.
      await untilNothingIsDue(gateway)
      await clock.advance(Math.round(body.advance_seconds * 1000))
      gateway.market.refresh()
      await runWhatFellDue(gateway, tasks)
      return { now: clock.now().toISOString() }
    },
  }),
  route({
    method: 'post',
    path: '/sandbox/rails/:id/outage',
    name: 'startOutage',
    tag,
    summary: 'Take a simulated rail down',
    description: '`seconds` are on the sandbox’s clock, and 0 brings the rail back.',
    access: 'client',
    body: z.strictObject({ seconds: z.number().min(0).max(yearSeconds) }),
    answer: z.object({ until: time }),
    async handle({ id, body }) {
      const rail = railNames.find((name) => name === id)
      if (!rail) throw notFound('rail')
      const until = new Date(clock.now().getTime() + body.seconds * 1000)
      await simulator.setOutage(rail, until)
      return { until: until.toISOString() }
    },
  }),
]
