import { z } from '@hono/zod-openapi'
import { compareBank } from '../../operations/bank/compare.ts'
import { type ReconcileServices, reconcile } from '../../operations/reconciliation/reconcile.ts'
import { breakKinds, type Reconciliation } from '../../records/reconciliation/break.ts'
import { mayChange } from '../access.ts'
import { rolesTo } from '../permissions.ts'
import { comparisonJson, comparisonSchema } from '../schemas/bank.ts'
import { currencyCode } from '../schemas/common.ts'
import { route } from './route.ts'

const signedMoney = z.object({ amount: z.string(), currency: currencyCode }).nullable()

const breakSchema = z
  .object({
    kind: z.enum(breakKinds),
    transfer_id: z.string().nullable(),
    detail: z.string(),
    expected: signedMoney.describe('What the gateway’s records call for.'),
    actual: signedMoney.describe('What was found.'),
    difference: signedMoney.describe('`actual` less `expected`, which may be negative.'),
  })
  .openapi('Break')

export const reconciliationSchema = z
  .object({
    ok: z.boolean(),
    breaks: z.array(breakSchema),
    breaks_omitted: z.number().describe('Found but not listed, because their kind has more than 10,000.'),
    ended: z.array(breakSchema).describe('Differences that a person has explained, or booked by an adjustment.'),
    unchecked: z
      .array(z.object({ source: z.string(), reason: z.enum(['pruned', 'behind']), detail: z.string() }))
      .describe('What could not be compared: the source no longer has it, or it is left to the next run.'),
    full: z.boolean().describe('Whether it read all history.'),
    block_number: z.number().nullable().describe('Null if the chain could not be read.'),
    checked_at: z.string(),
    bank: z.array(comparisonSchema).describe('`assets:bank` against the statements, in each currency that has any.'),
  })
  .openapi('Reconciliation')

export type ReconciliationJson = Reconciliation & Pick<z.output<typeof reconciliationSchema>, 'bank'>

export const reconcileWithBank = async (
  services: ReconcileServices,
  options: Parameters<typeof reconcile>[1],
): Promise<ReconciliationJson> => ({
  ...(await reconcile(services, options)),
  bank: (await compareBank(services)).map(comparisonJson),
})

export const reconciliationRoutes = (services: ReconcileServices) => [
  route({
    method: 'get',
    path: '/v1/reconciliation',
    name: 'reconcile',
    tag: 'Books',
    summary: 'Compare the books with the chain, the rails and the bank',
    description:
      'Compares what is new since the last run, open breaks, and a slice of old history. With a treasury or operator key it stores the result and opens a case for each new break; with any other it changes nothing.',
    access: 'staff',
    query: z.strictObject({ full: z.enum(['true', 'false']).optional().describe('`true` reads all history.') }),
    answer: reconciliationSchema,
    large: true,
    handle: ({ caller, query }) =>
      reconcileWithBank(services, {
        full: query.full === 'true',
        readOnly: !mayChange(caller, rolesTo.storeReconciliation),
      }),
  }),
]
