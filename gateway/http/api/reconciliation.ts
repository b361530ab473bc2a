import { z } from '@hono/zod-openapi'
import { currencies } from '../../../ledger/index.ts'
import { reconcile } from '../../operations/reconciliation/reconcile.ts'
import type { Services } from '../../operations/services.ts'
import { breakKinds } from '../../records/reconciliation/break.ts'
import type { CommitServices } from '../../saga/commit.ts'
import { type Route, route } from './route.ts'

const signedMoney = z.object({ amount: z.string(), currency: z.enum(currencies) }).nullable()

const breakShape = z
  .object({
    kind: z.enum(breakKinds),
    transfer_id: z.string().nullable(),
    detail: z.string(),
    expected: signedMoney.describe('What the gateway’s records call for.'),
    actual: signedMoney.describe('What was found.'),
    difference: signedMoney.describe('`actual` less `expected`, which may be negative.'),
  })
  .openapi('Break')

export const reconciliationShape = z
  .object({
    ok: z.boolean(),
    breaks: z.array(breakShape),
    breaks_omitted: z.number().describe('Found but not listed, because their kind has more than 10,000.'),
    block_number: z.number().nullable().describe('Null if the chain could not be read.'),
    checked_at: z.string(),
  })
  .openapi('Reconciliation')

export const reconciliationRoutes = (services: CommitServices & Pick<Services, 'chain' | 'closing'>): Route[] => [
  route({
    method: 'get',
    path: '/v1/reconciliation',
    name: 'reconcile',
    tag: 'Books',
    summary: 'Compare the books with the chain and the rails',
    description: 'Reads all history now, and opens a case for each new break. Transfers in flight are not breaks.',
    access: 'staff',
    answer: reconciliationShape,
    handle: () => reconcile(services),
  }),
]
