// pawaPay's v2 payouts, as its public documents describe them. It shares no code with the adapter.
import { generateKeyPairSync, hash, sign } from 'node:crypto'
import { Hono } from 'hono'
import { z } from 'zod'
import { type Habits, habitsOf, listen, misbehave, type StandInEnv, type StandInOptions } from './stand-in.ts'

const payoutRequest = z.strictObject({
  payoutId: z.uuidv4(),
  amount: z.string().regex(/^(0|[1-9]\d*)(\.\d*[1-9])?$/),
  currency: z.string().length(3),
  recipient: z.strictObject({
    type: z.literal('MMO'),
    accountDetails: z.strictObject({ phoneNumber: z.string(), provider: z.string() }),
  }),
  clientReferenceId: z.string().optional(),
  customerMessage: z
    .string()
    .regex(/^[a-zA-Z0-9 ]{4,22}$/)
    .optional(),
})

type PayoutRequest = z.infer<typeof payoutRequest>

interface PawapayPayout extends PayoutRequest {
  status: 'ACCEPTED' | 'ENQUEUED' | 'PROCESSING' | 'COMPLETED' | 'FAILED'
  created: string
  providerTransactionId?: string
  failureReason?: { failureCode: string; failureMessage: string }
}

interface PawapayStandIn {
  url: string
  token: string
  habits: Habits
  callbackUrl: string | undefined
  /** In whole shillings. */
  wallets: Record<string, number>
  /** The operators for which this account may not make payouts, by pawaPay's code. */
  notEnabled: Set<string>
  /** Those that are down, and whose payouts are refused for now. */
  closed: Set<string>
  /** Lower limits than an operator's usual one, in whole shillings. */
  amountsMax: Record<string, number>
  /** By `payoutId`. */
  payouts: Map<string, PawapayPayout>
  stop(): Promise<void>
}

const kenya = { country: 'KEN', currency: 'KES', min: 10, max: 250_000 }
const uganda = { country: 'UGA', currency: 'UGX', min: 500, max: 5_000_000 }
const operators = new Map([
  ['MPESA_KEN', { ...kenya, numbers: /^254(7[0-2479]|75[7-9]|76[89]|11)\d+$/ }],
  ['MTN_MOMO_UGA', { ...uganda, numbers: /^256(7[6-9]|39)\d+$/ }],
  ['AIRTEL_OAPI_UGA', { ...uganda, numbers: /^2567[045]\d+$/ }],
])

/** The first three endings, and 129 for one that stays pending, are those of pawaPay's sandbox. */
const failuresByEnding: Record<string, string> = {
  '089': 'RECIPIENT_NOT_FOUND',
  '099': 'WALLET_LIMIT_REACHED',
  '119': 'UNSPECIFIED_FAILURE',
  '149': 'UNKNOWN_ERROR',
}
const statusesByEnding: Record<string, PawapayPayout['status']> = { '129': 'PROCESSING', '139': 'ENQUEUED' }

const failure = (failureCode: string): Required<Pick<PawapayPayout, 'failureReason'>> => ({
  failureReason: { failureCode, failureMessage: failureCode.toLowerCase().replaceAll('_', ' ') },
})

export async function startPawapayStandIn(options: StandInOptions = {}): Promise<PawapayStandIn> {
  const habits = habitsOf(options)
  const payouts = new Map<string, PawapayPayout>()
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const keyId = 'HTTP_EC_P256_KEY:1'

  function refusalOf({ amount, currency, recipient }: PayoutRequest): string | undefined {
    const operator = operators.get(recipient.accountDetails.provider)
    if (!operator) return 'INVALID_PROVIDER'
    if (!/^\d{12}$/.test(recipient.accountDetails.phoneNumber)) return 'INVALID_PHONE_NUMBER'
    if (currency !== operator.currency) return 'INVALID_CURRENCY'
    if (amount.includes('.')) return 'INVALID_AMOUNT'
    if (Number(amount) < operator.min || Number(amount) > operator.max) return 'AMOUNT_OUT_OF_BOUNDS'
    if (Number(amount) > (standIn.amountsMax[recipient.accountDetails.provider] ?? operator.max))
      return 'AMOUNT_TOO_LARGE'
    if (standIn.closed.has(recipient.accountDetails.provider)) return 'PROVIDER_TEMPORARILY_UNAVAILABLE'
    return Number(amount) > (standIn.wallets[currency] ?? 0) ? 'PAWAPAY_WALLET_OUT_OF_FUNDS' : undefined
  }

  function initiate(request: PayoutRequest): object {
    const { payoutId, currency, amount, recipient } = request
    const earlier = payouts.get(payoutId)
    if (earlier) return { payoutId, status: 'DUPLICATE_IGNORED', created: earlier.created }
    const refusal = refusalOf(request)
    if (refusal) return { payoutId, status: 'REJECTED', ...failure(refusal) }

    const { phoneNumber, provider } = recipient.accountDetails
    const status = statusesByEnding[phoneNumber.slice(-3)] ?? 'ACCEPTED'
    const payout: PawapayPayout = { ...request, amount: `${amount}.00`, status, created: new Date().toISOString() }
    payouts.set(payoutId, payout)
    standIn.wallets[currency] = (standIn.wallets[currency] ?? 0) - Number(amount)
    const isOnNetwork = operators.get(provider)?.numbers.test(phoneNumber)
    const failureCode = isOnNetwork ? failuresByEnding[phoneNumber.slice(-3)] : 'RECIPIENT_NOT_FOUND'
    if (status === 'ACCEPTED') server.later(habits.settleMs, () => finish(payout, failureCode))
    return { payoutId, status: 'ACCEPTED', created: payout.created }
  }

  function finish(payout: PawapayPayout, failureCode: string | undefined): void {
    if (payout.status === 'FAILED') return
    if (failureCode) {
      Object.assign(payout, { status: 'FAILED' }, failure(failureCode))
      standIn.wallets[payout.currency] = (standIn.wallets[payout.currency] ?? 0) + Number(payout.amount)
    } else {
      const providerTransactionId = hash('sha256', payout.payoutId).slice(0, 12).toUpperCase()
      Object.assign(payout, { status: 'COMPLETED', providerTransactionId })
    }
    if (standIn.callbackUrl) callBack(new URL(standIn.callbackUrl), { ...payout, clientReferenceId: undefined })
  }

  function callBack(url: URL, payout: PawapayPayout): void {
    const body = JSON.stringify(payout, null, 1)
    const headers = {
      'signature-date': new Date().toISOString(),
      'content-digest': `sha-512=:${hash('sha512', body, 'base64')}:`,
      'content-type': 'application/json; charset=UTF-8',
    }
    const covered = Object.entries({ '@method': 'POST', '@authority': url.host, '@path': url.pathname, ...headers })
    const created = Math.floor(Date.now() / 1000)
    const names = covered.map(([name]) => `"${name}"`).join(' ')
    const input = `(${names});alg="ecdsa-p256-sha256";keyid="${keyId}";created=${created};expires=${created + 60}`
    const base = [...covered, ['@signature-params', input]].map(([name, value]) => `"${name}": ${value}`).join('\n')
    // DER, as in pawaPay's own examples, although RFC 9421 asks for 64 raw bytes.
    const signature = sign('sha256', Buffer.from(base), privateKey).toString('base64')
    server.deliver(url.href, body, {
      ...headers,
      'signature-input': `sig-pp=${input}`,
      signature: `sig-pp=:${signature}:`,
    })
  }

  const app = new Hono<StandInEnv>()
  const malformed = { status: 'REJECTED', ...failure('INVALID_PARAMETER') }
  const notAllowed = { status: 'REJECTED', ...failure('PAYOUTS_NOT_ALLOWED') }
  const isNotEnabled = ({ recipient }: PayoutRequest): boolean =>
    standIn.notEnabled.has(recipient.accountDetails.provider)
  app.use(misbehave(habits, failure('UNKNOWN_ERROR')), async (c, next) =>
    c.req.header('authorization') === `Bearer ${standIn.token}`
      ? next()
      : c.json({ status: 'REJECTED', ...failure('AUTHENTICATION_ERROR') }, 403),
  )
  app.post('/v2/payouts', async (c) => {
    const { data } = payoutRequest.safeParse(await c.req.json().catch(() => null))
    if (data && isNotEnabled(data)) return c.json(notAllowed, 403)
    return data ? c.json(initiate(data)) : c.json(malformed, 400)
  })
  app.post('/v2/payouts/bulk', async (c) => {
    const { data } = z
      .array(payoutRequest)
      .max(20)
      .safeParse(await c.req.json().catch(() => null))
    if (data?.some(isNotEnabled)) return c.json(notAllowed, 403)
    // The documents promise no order.
    return data ? c.json(data.map(initiate).reverse()) : c.json(malformed, 400)
  })
  app.get('/v2/payouts/:id', (c) => {
    const data = payouts.get(c.req.param('id'))
    return c.json(data ? { status: 'FOUND', data } : { status: 'NOT_FOUND' })
  })
  app.post('/v2/payouts/fail-enqueued/:id', (c) => {
    const payoutId = c.req.param('id')
    const payout = payouts.get(payoutId)
    if (payout?.status !== 'ENQUEUED') {
      return c.json({ payoutId, status: 'REJECTED', ...failure(payout ? 'INVALID_STATE' : 'NOT_FOUND') })
    }
    server.later(habits.settleMs, () => finish(payout, 'MANUALLY_CANCELLED'))
    return c.json({ payoutId, status: 'ACCEPTED' })
  })
  app.get('/v2/wallet-balances', (c) =>
    c.json({
      balances: [kenya, uganda].map(({ country, currency }) => {
        return { country, balance: standIn.wallets[currency]?.toFixed(2), currency, provider: '' }
      }),
    }),
  )
  app.get('/v2/active-conf', (c) => {
    const providersIn = (country: string): object[] =>
      [...operators]
        .filter(([, operator]) => operator.country === country)
        .map(([provider, { currency, min, max }]) => {
          const limits = { minAmount: String(min), maxAmount: String(standIn.amountsMax[provider] ?? max) }
          const operation = {
            ...limits,
            decimalsInAmount: 'NONE',
            status: standIn.closed.has(provider) ? 'CLOSED' : 'OPERATIONAL',
          }
          const operationTypes = { DEPOSIT: operation, ...(!standIn.notEnabled.has(provider) && { PAYOUT: operation }) }
          return { provider, displayName: provider, currencies: [{ currency, operationTypes }] }
        })
    return c.json({ countries: [kenya, uganda].map(({ country }) => ({ country, providers: providersIn(country) })) })
  })
  app.get('/v2/public-key/http', (c) => c.json([{ id: keyId, key: publicKey.export({ type: 'spki', format: 'pem' }) }]))

  const server = await listen(app, habits, options.port)
  const standIn: PawapayStandIn = {
    url: server.url,
    token: 'stand-in-token',
    habits,
    callbackUrl: options.callbackUrl,
    wallets: { KES: 1_000_000_000, UGX: 30_000_000_000 },
    notEnabled: new Set(),
    closed: new Set(),
    amountsMax: {},
    payouts,
    stop: server.stop,
  }
  return standIn
}
