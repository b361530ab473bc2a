import { z } from '@hono/zod-openapi'
import { moneyJson } from '../../../ledger/index.ts'
import type { Simulator } from '../../../rails/index.ts'
import { knownRail } from '../../operations/known-rails.ts'
import type { Database } from '../../platform/database.ts'
import { notFound } from '../../platform/problem.ts'
import type { Settings } from '../../saga/settings.ts'
import { rolesTo } from '../permissions.ts'
import { idOf, moneyIn, moneySchema, pageQuery, pageSchema, railName, time } from '../schemas/common.ts'
import { issueKey, keyWithSecretSchema, newKeyBody } from './keys.ts'
import { route } from './route.ts'

const topUpMax = 10n ** 15n
const tag = 'Sandbox'
const yearSeconds = 366 * 86_400

export const payoutSchema = z
  .object({
    transfer_id: z.string(),
    attempt: z.int().describe('From 1. Each attempt has a record of its own.'),
    rail: railName,
    amount: moneySchema,
    status: z.enum(['pending', 'paid', 'rejected', 'failed', 'recalled', 'returned']),
    receipt: z.string().nullable(),
    paid_at: time.nullable(),
  })
  .openapi('SandboxPayout')

interface SandboxControls {
  db: Database
  settings: Settings
  simulator: Simulator
  now(): Date
  /** Moves the clock, and runs what falls due. */
  passTime(ms: number): Promise<void>
  /** Mints USDC into the vault, and books it. */
  topUp(millionths: bigint): Promise<void>
}

export const sandboxRoutes = ({ db, settings, simulator, now, passTime, topUp }: SandboxControls) => [
  route({
    method: 'get',
    path: '/sandbox/payouts',
    name: 'listSandboxPayouts',
    tag,
    summary: 'List the simulated rails’ own records',
    access: rolesTo.controlSandbox,
    query: z.strictObject({ transfer_id: idOf('tr').optional(), rail: railName.optional(), ...pageQuery }),
    answer: pageSchema(payoutSchema),
    async handle({ query: { transfer_id: transferId, rail, cursor, limit } }) {
      if (rail !== undefined) knownRail(rail, settings)
      const page = await simulator.payouts({ transferId, rail, cursor: cursor?.toString(), limit })
      const data = page.records.map((record) => ({
        transfer_id: record.transferId,
        attempt: record.attempt,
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
    method: 'post',
    path: '/sandbox/keys',
    name: 'createSandboxKey',
    tag,
    summary: 'Create a key that counts as another person',
    description: 'As `causeway keys create` does, so that the key can approve what yours made.',
    access: rolesTo.manageKeys,
    body: newKeyBody,
    status: 201,
    unrepeatable: true,
    answer: keyWithSecretSchema,
    handle: ({ caller, body }) => issueKey({ db, now }, body, { keyId: null, name: caller.name }),
  }),
  route({
    method: 'get',
    path: '/sandbox/clock',
    name: 'getClock',
    tag,
    summary: 'Read the sandbox’s time',
    access: rolesTo.controlSandbox,
    answer: z.object({ now: time }),
    handle: async () => ({ now: now().toISOString() }),
  }),
  route({
    method: 'post',
    path: '/sandbox/clock',
    name: 'advanceClock',
    tag,
    summary: 'Move time forward for quotes, locks, retries and rails',
    description: 'It answers once what fell due has run.',
    access: rolesTo.controlSandbox,
    body: z.strictObject({
      advance_seconds: z
        .number()
        .min(0)
        .max(10 * yearSeconds),
    }),
    unrepeatable: true,
    answer: z.object({ now: time }),
    async handle({ body }) {
      await passTime(Math.round(body.advance_seconds * 1000))
      return { now: now().toISOString() }
    },
  }),
  route({
    method: 'post',
    path: '/sandbox/top-ups',
    name: 'topUpVault',
    tag,
    summary: 'Have USDC arrive in the vault, as from a dealer',
    access: rolesTo.controlSandbox,
    body: moneyIn(['USDC']).refine(({ amount }) => amount > 0n && amount <= topUpMax, {
      path: ['amount'],
      error: 'Give an amount above zero, and of at most a billion.',
    }),
    unrepeatable: true,
    answer: moneySchema,
    async handle({ body }) {
      await topUp(body.amount)
      return moneyJson(body)
    },
  }),
  route({
    method: 'post',
    path: '/sandbox/rails/:id/outage',
    name: 'startOutage',
    tag,
    summary: 'Take a simulated rail down',
    description: '`seconds` are on the sandbox’s clock, and 0 brings the rail back.',
    access: rolesTo.controlSandbox,
    body: z.strictObject({ seconds: z.number().min(0).max(yearSeconds) }),
    answer: z.object({ until: time }),
    async handle({ id, body }) {
      const rail = settings.rails.find(id)?.name
      if (!rail) throw notFound('rail')
      const until = new Date(now().getTime() + body.seconds * 1000)
      await simulator.setOutage(rail, until)
      return { until: until.toISOString() }
    },
  }),
]
