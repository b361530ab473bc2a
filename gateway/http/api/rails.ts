import { z } from '@hono/zod-openapi'
import { type MoneyJson, money, moneyJson } from '../../../ledger/index.ts'
import type { Detail, RailName, RailRules, RecipientField, Requirement } from '../../../rails/index.ts'
import type { Offer } from '../../operations/coverage.ts'
import { estimateForRail } from '../../operations/delays.ts'
import { offeredRail, pause, resume, statusOfRail } from '../../operations/rails.ts'
import { fieldOf, travelRule } from '../../operations/required-details.ts'
import type { Services } from '../../operations/services.ts'
import { type Blockers, downtimeOf, readBlockers, shortfallOf } from '../../records/blockers.ts'
import type { CommitServices } from '../../saga/commit.ts'
import { offeredRails, type Settings } from '../../saga/settings.ts'
import { rolesTo } from '../permissions.ts'
import {
  currencyCode,
  moneySchema,
  pageSchema,
  partyType,
  railName,
  reasonBody,
  sliceOf,
  time,
  wholeListQuery,
} from '../schemas/common.ts'
import { delayJson, delaySchema } from '../schemas/payouts.ts'
import { route } from './route.ts'

const tag = 'Rails'

const fieldSchema = z.object({ name: z.string(), label: z.string(), example: z.string() })

const operatorSchema = z.object({
  id: z.string().describe('What a recipient’s `operator` takes.'),
  title: z.string(),
  status: z
    .enum(['up', 'delayed', 'down', 'not_enabled'])
    .nullable()
    .describe('As the provider says, if it does. Payouts wait while it is `delayed` or `down`.'),
  limits: z.object({ min: moneySchema, max: moneySchema }),
})

const requirementSchema = z
  .object({
    details: z.array(z.string()),
    sender_type: partyType.nullable(),
    countries: z.array(z.string()).nullable().describe('Of the recipient’s account.'),
    from: z.union([moneySchema, z.null()]).describe('Of this amount or more, at today’s rate.'),
  })
  .describe('A payment needs these details if it meets every condition that is not null.')

export const railSchema = z
  .object({
    id: railName,
    title: z.string(),
    country: z.string().nullable().describe('Null for a rail that reaches several.'),
    currency: currencyCode,
    limits: z.object({ min: moneySchema, max: moneySchema, unit: moneySchema }),
    recipient_fields: z.array(fieldSchema),
    optional_fields: z.array(fieldSchema).describe('What a recipient may also have.'),
    requires: z.array(z.string()).describe('The details that every payment needs, as `details_required` names them.'),
    requires_when: z.array(requirementSchema).describe('Those that only some payments need.'),
    operators: z.array(operatorSchema).describe('For mobile money.'),
    name_max_length: z.number().openapi({ description: 'A longer name is cut on its way to the rail.' }),
    reference_max_length: z.number(),
    timing: z.string(),
    status: z.enum(['up', 'down', 'paused']),
    delay: delaySchema,
    estimated_arrival: time.openapi({ description: 'For a transfer sent now.' }),
    recallable: z.boolean(),
    can_return: z.boolean(),
    simulated: z.boolean(),
  })
  .openapi('Rail')

export const providerSchema = z
  .object({
    name: z.string(),
    rail: railName,
    partner: z.string(),
    draining: z.boolean(),
    down_since: time.nullable(),
    down_cause: z.string().nullable(),
    float_short_of: z
      .union([moneySchema, z.null()])
      .openapi({ description: 'While its float is low, payouts of this amount or more wait.' }),
    callback_url: z.string().nullable().openapi({ description: 'Secret, so only an operator’s key is shown it.' }),
  })
  .openapi('Provider')

const fieldJson = ({ name, label, example }: RecipientField): z.output<typeof fieldSchema> => ({ name, label, example })

const limitsJson = ({ amountMin, amountMax, currency }: RailRules): z.output<typeof operatorSchema>['limits'] => ({
  min: moneyJson(money(amountMin, currency)),
  max: moneyJson(money(amountMax, currency)),
})

export function requirementsJson(
  rail: RailName,
  { corridors, detailsRequiredFromEurCents: cents }: Settings,
): Pick<z.output<typeof railSchema>, 'requires' | 'requires_when'> {
  const always = [...(corridors[rail]?.rail.requires ?? []), ...(cents === 0n ? travelRule : [])]
  const plain = (some: readonly Requirement[]): Detail[] => [
    ...new Set(some.filter((each) => typeof each === 'string')),
  ]
  const conditional = (some: readonly Requirement[], from: MoneyJson | null): z.output<typeof requirementSchema>[] =>
    some
      .filter((each) => typeof each !== 'string')
      .map(({ details, senderType, countries }) => ({
        details: details.map(fieldOf),
        sender_type: senderType ?? null,
        countries: countries ? [...countries] : null,
        from,
      }))
  const large = cents
    ? conditional([{ details: plain(travelRule) }, ...travelRule], moneyJson(money(cents, 'EUR')))
    : []
  return { requires: plain(always).map(fieldOf), requires_when: [...conditional(always, null), ...large] }
}

function railJson(
  name: RailName,
  offer: Offer,
  blockers: Blockers,
  settings: Settings,
  now: Date,
): z.output<typeof railSchema> {
  const rules = offer.rulesOf(name)
  const { delay, arrivalAt } = estimateForRail({ rail: name }, blockers, settings, now)
  return {
    id: rules.name,
    title: rules.title,
    country: rules.country,
    currency: rules.currency,
    limits: {
      ...limitsJson(rules),
      unit: moneyJson(money(rules.payableUnit, rules.currency)),
    },
    recipient_fields: [
      { name: 'name', label: 'Full name', example: 'Amina Otieno' },
      ...rules.recipientFields.map(fieldJson),
    ],
    optional_fields: rules.optionalFields.map(fieldJson),
    ...requirementsJson(name, settings),
    operators: offer
      .operatorsOf(name)
      .map(({ code, title, status, rules }) => ({ id: code, title, status, limits: limitsJson(rules) })),
    name_max_length: rules.nameLengthMax,
    reference_max_length: rules.referenceLengthMax,
    timing: rules.timing,
    status: statusOfRail(name, blockers, settings),
    delay: delayJson(delay),
    estimated_arrival: arrivalAt.toISOString(),
    recallable: rules.recallable,
    can_return: rules.returns,
    simulated: settings.corridors[rules.name]?.rail.simulated === true,
  }
}

async function showRails(
  { db, market, settings, now }: Pick<Services, 'db' | 'market' | 'settings' | 'now'>,
  rails: RailName[] = offeredRails(settings).map(({ name }) => name),
): Promise<z.output<typeof railSchema>[]> {
  const [blockers, offer] = await Promise.all([readBlockers(db), market.offer(rails)])
  return rails.map((name) => railJson(name, offer, blockers, settings, now()))
}

const switches = {
  pause: {
    act: pause,
    description:
      'New transfers are accepted, wait, and can be cancelled. Payouts already submitted are still followed.',
  },
  resume: {
    act: resume,
    description: 'It lifts its own pause and no other. On a rail that is down, it says that the provider is back.',
  },
}

const switchRoutes = (
  services: CommitServices & Pick<Services, 'market'>,
  action: keyof typeof switches,
  verb: string,
) => {
  const { act, description } = switches[action]
  const common = { method: 'post', tag, description, access: rolesTo.pauseRails, body: reasonBody } as const
  return [
    route({
      ...common,
      path: `/v1/rails/:id/${action}`,
      name: `${action}Rail`,
      summary: `${verb} settling and paying on one rail`,
      answer: railSchema,
      async handle({ caller, id, body }) {
        const rail = offeredRail(id, services.settings)
        await act(services, rail, body.reason, caller)
        return (await showRails(services, [rail]))[0] as z.output<typeof railSchema>
      },
    }),
    route({
      ...common,
      path: `/v1/${action}`,
      name: `${action}All`,
      summary: `${verb} settling and paying on every rail`,
      answer: pageSchema(railSchema),
      async handle({ caller, body }) {
        await act(services, 'all', body.reason, caller)
        return sliceOf({}, await showRails(services))
      },
    }),
  ]
}

export const railRoutes = (services: CommitServices & Pick<Services, 'market' | 'providers'>) => [
  route({
    method: 'get',
    path: '/v1/rails',
    name: 'listRails',
    tag,
    summary: 'List the rails, with their status and what a form needs to know of each',
    access: 'account',
    query: z.strictObject(wholeListQuery),
    answer: pageSchema(railSchema),
    handle: async ({ query }) => sliceOf(query, await showRails(services)),
  }),
  ...switchRoutes(services, 'pause', 'Stop'),
  ...switchRoutes(services, 'resume', 'Go on with'),
  route({
    method: 'get',
    path: '/v1/providers',
    name: 'listProviders',
    tag,
    summary: 'List each rail’s providers, with the address for their callbacks',
    access: 'staff',
    query: z.strictObject(wholeListQuery),
    answer: pageSchema(providerSchema),
    async handle({ caller, query }) {
      const blockers = await readBlockers(services.db)
      const data = services.providers.all.map(({ name, rail, rules, partner, isCurrent, options }) => {
        const outage = downtimeOf(blockers, rail, name)
        const shortfall = shortfallOf(blockers, rules, name)
        return {
          name,
          rail,
          partner,
          draining: !isCurrent,
          down_since: outage ? new Date(outage.since).toISOString() : null,
          down_cause: outage?.cause ?? null,
          float_short_of: shortfall ? moneyJson(shortfall) : null,
          callback_url: (caller.roles.includes('operator') && options.callbackUrl) || null,
        }
      })
      return sliceOf(query, data)
    },
  }),
]
