import { isAddress, type LocalAccount } from 'viem'
import { z } from 'zod'
import { callbackKeysFault, detailNames, type Rail } from '../../../rails/index.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import type { ListUrls } from '../../saga/settings.ts'
import { listName } from '../../screening/lists/list-file.ts'
import { activitySchema } from './activity.ts'
import { address, between, euroCents, hasMethods, wholeBetween } from './fields.ts'
import type { Monitor } from './monitor.ts'
import { railsSchema } from './rails.ts'
import { simulatorSchema } from './simulator.ts'

const daySeconds = 86_400
const days = wholeBetween(0, 36_600).optional()
const seconds = between(0.1, 365 * daySeconds, 'seconds').optional()
/** Node's timers overflow after 24.8 days, and then fire at once. */
const interval = between(0.1, 24 * daySeconds, 'seconds').optional()
const basisPoints = wholeBetween(0, 9_999).optional()

export const partnerName = z
  .string()
  .regex(/^[a-z][\w-]{0,39}$/i, 'Name a partner with up to 40 letters, digits, - and _, beginning with a letter.')

const country = z
  .string()
  .trim()
  .toUpperCase()
  .regex(/^[A-Z]{2}$/, 'Give a two-letter ISO 3166 code, such as KP.')

const isPositive = (value: unknown): boolean =>
  value === undefined || (typeof value === 'number' && value > 0 && value < 2 ** 31)

const detail = z.enum(detailNames)

const conditionalDetails = z.strictObject({
  details: z.array(detail),
  senderType: z.enum(['person', 'organization']).optional(),
  countries: z.array(z.string().regex(/^[A-Z]{2}$/)).optional(),
})

const requirements = z.array(z.union([detail, conditionalDetails])).optional()

function adapterFault(adapter: Rail): string | undefined {
  if (!hasMethods(adapter, ['submit', 'status']))
    return "Give 'simulated', or an adapter with the methods submit and status."
  if (typeof adapter.name !== 'string' || !/^[a-z0-9][\w.-]{0,59}$/i.test(adapter.name)) {
    return "The adapter needs a name, of up to 60 letters, digits, '.', '-' and '_'. To upgrade, add one that names the provider and your account there, such as `name: 'acme-eu'`, and keep it for good."
  }
  if (adapter.submitEveryMs !== undefined && !adapter.submitMany)
    return 'An adapter with submitEveryMs needs submitMany.'
  if (!requirements.safeParse(adapter.requires).success)
    return `The adapter’s requires must list some of these, or { details, senderType, countries }: ${detailNames.join(', ')}.`
  const limit = (
    ['requestsPerSecondMax', 'timeoutMs', 'concurrencyMax', 'submitManyMax', 'submitEveryMs', 'pollEveryMs'] as const
  ).find((name) => !isPositive(adapter[name]))
  return limit ? `The adapter’s ${limit} must be a number above zero.` : callbackKeysFault(adapter)
}

const rail = z.custom<Rail | 'simulated'>().superRefine((value, context) => {
  const fault = value === 'simulated' ? undefined : adapterFault(value)
  if (fault) context.addIssue(fault)
})

const signer = z.custom<LocalAccount>(
  (value) => hasMethods(value, ['signTransaction']) && isAddress(String(Object(value).address)),
  'Give a viem local account, with an address and signTransaction. A bare key belongs in OPERATOR_PRIVATE_KEY.',
)

const corridor = z.strictObject({
  partner: z.string(),
  rail,
  /** Providers that get no new transfers, and finish their own. */
  draining: z.array(z.strictObject({ partner: z.string(), rail })).optional(),
  prices: z
    .strictObject({
      feeBasisPoints: basisPoints,
      fixedFeeEurCents: z.union([wholeBetween(0, 1_000_000), z.bigint().nonnegative()], 'Give whole cents.').optional(),
      spreadBasisPoints: basisPoints,
    })
    .optional(),
})

const listUrl = z.url({ protocol: /^https?$/, error: 'Give a URL that begins with https://.' })

const headers = z
  .record(z.string(), z.string())
  .refine((given) => Object.entries(given).every(([name, value]) => /^[\w-]+$/.test(name) && /^[ -~]*$/.test(value)), {
    error: 'Give each header a name without spaces, and a value of plain ASCII on one line.',
  })
  .optional()

const ofacFiles = { alt: listUrl, comments: listUrl.optional(), addresses: listUrl.optional(), headers }

const sanctionsLists = z
  .object({
    ofac: z
      .strictObject(
        { sdn: listUrl, ...ofacFiles },
        'Give the URLs of OFAC’s files, as { sdn, alt, comments, addresses }.',
      )
      .optional(),
    'ofac-non-sdn': z
      .strictObject(
        { primary: listUrl, ...ofacFiles },
        'Give the URLs of OFAC’s files, as { primary, alt, comments, addresses }.',
      )
      .optional(),
  })
  .catchall(
    z.union(
      [listUrl, z.strictObject({ url: listUrl, headers })],
      'Give a URL that begins with https://, or { url, headers }.',
    ),
  )
  .refine((lists) => Object.keys(lists).every((name) => listName.pattern.test(name)), listName.rule)

const closedDays = z.record(z.string(), z.array(z.iso.date('Give a day as YYYY-MM-DD, in quotes.')))

const isFilled = (record: object): boolean => Object.keys(record).length > 0

const corridors = z.record(z.string(), corridor).refine(isFilled, 'Give at least one corridor.')

export const configSchema = z.strictObject({
  chain: z.strictObject({
    id: wholeBetween(1, 2 ** 31 - 1),
    /** What `causeway deploy` printed. Only that command runs without it. */
    vault: address.optional(),
    /** Known already for Base and Base Sepolia. */
    usdc: address.optional(),
    confirmation: z.enum(['safe', 'finalized', 'latest']).optional(),
    feePerGasMaxGwei: between(0.001, 10_000, 'gwei').optional(),
    bumpAfterSeconds: seconds,
    haltedAfterSeconds: seconds,
    idleEverySeconds: between(0.1, 600, 'seconds').optional(),
  }),
  /** A name becomes part of ledger account names, so keep it for good. */
  partners: z.record(partnerName, z.strictObject({ address })).refine(isFilled, 'Give at least one partner.'),
  /** Rails that Causeway does not ship. Keep one for as long as the books have its transfers. */
  rails: railsSchema.optional(),
  corridors,
  /** Signs settlements, in place of OPERATOR_PRIVATE_KEY. */
  signer: signer.optional(),
  simulator: simulatorSchema.optional(),
  blockedCountries: z.array(country).optional(),
  sanctionsLists: (sanctionsLists as z.ZodType<ListUrls, ListUrls>).optional(),
  listsEverySeconds: interval,
  listAgeWarnSeconds: seconds,
  listAgeMaxSeconds: seconds,
  closedDays: closedDays.optional(),
  quoteTtlSeconds: seconds,
  cancelWindowSeconds: seconds,
  rateLockSeconds: seconds,
  ratesAgeMaxSeconds: seconds,
  ratesEverySeconds: interval,
  usdcDeviationMaxBasisPoints: basisPoints,
  payoutStuckAfterSeconds: seconds,
  payoutAttemptsMax: wholeBetween(1, 100).optional(),
  receivableOverdueAfterSeconds: seconds,
  statementEverySeconds: interval,
  reconcileEverySeconds: interval,
  backlogMax: wholeBetween(1, 100_000_000).optional(),
  webhooksMayBePrivate: z.boolean().optional(),
  ownReviewsAllowed: z.boolean().optional(),
  detailsRequiredFromEur: euroCents.optional(),
  /** Your own monitoring system. No transfer is screened or paid until it has given its verdict. */
  monitor: z
    .custom<Monitor>((value) => typeof value === 'function', 'Give a function: (transfers, { signal }).')
    .optional(),
  monitorTimeoutSeconds: between(0.1, 30, 'seconds').optional(),
  suspiciousActivity: activitySchema.optional(),
  reportingCurrency: z.enum(sendCurrencies).optional(),
  legalRetentionDays: days,
  eraseAfterDays: days,
})

/** The default export of `causeway.config.js`. */
export type Config = z.input<typeof configSchema>

export type ConfigFile = z.output<typeof configSchema>

const ignored = z.unknown().optional()

/** The sandbox has its own chain, keys and sanctions list, so `serve`'s file does for it with no variable set. */
export const sandboxConfigSchema = configSchema.extend({
  chain: ignored,
  partners: ignored,
  signer: ignored,
  sanctionsLists: ignored,
  corridors: corridors.optional(),
})

export type SandboxConfig = z.input<typeof sandboxConfigSchema>

export type SandboxConfigFile = z.output<typeof sandboxConfigSchema>
