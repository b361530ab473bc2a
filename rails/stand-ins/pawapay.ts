// pawaPay's v2 payouts and remittances, as its public documents describe them. It shares no code with the adapter.
import { generateKeyPairSync, hash, sign } from 'node:crypto'
import { Hono } from 'hono'
import { z } from 'zod'
import {
  cleanNumber,
  type Market,
  marketOf,
  markets,
  onAnyNetwork,
  operatorByPrefix,
  outcomeOf,
  type Terms,
  wholeDepositsOnly,
} from './pawapay-markets.ts'
import {
  type PaymentRequest,
  type PayoutRequest,
  payoutRequest,
  type RemittanceRequest,
  remittanceRequest,
} from './pawapay-requests.ts'
import { type Habits, habitsOf, listen, misbehave, type StandInEnv, type StandInOptions } from './stand-in.ts'

const filters = z.object({
  country: z.string().length(3).optional(),
  operationType: z.enum(['DEPOSIT', 'PAYOUT', 'REFUND', 'REMITTANCE', 'PUSH_DEPOSIT', 'NAME_LOOKUP']).optional(),
})

type Filters = z.infer<typeof filters>
type OperationType = 'PAYOUT' | 'REMITTANCE'

/** A payout or a remittance. Replies and callbacks repeat all of its request. */
interface PawapayPayout extends PaymentRequest {
  status: 'ACCEPTED' | 'ENQUEUED' | 'PROCESSING' | 'COMPLETED' | 'FAILED'
  country: string
  created: string
  providerTransactionId?: string
  failureReason?: { failureCode: string; failureMessage: string }
}

interface PawapayStandIn {
  url: string
  token: string
  habits: Habits
  callbackUrl: string | undefined
  /** In major units, by country and currency: 'KEN KES'. */
  wallets: Record<string, number>
  /** The operators for which this account may make neither payouts nor remittances, by pawaPay's code. */
  notEnabled: Set<string>
  /** The APIs that this account may not pay through, at any operator. What it has paid can still be read. */
  apisNotEnabled: Set<OperationType>
  /** Those that are down, and whose payouts are refused for now. */
  closed: Set<string>
  /** Those whose payouts are accepted and ENQUEUED, until the operator is taken out of this set. */
  delayed: Set<string>
  /** Those that take no decimals, whatever they usually do. */
  wholeUnitsOnly: Set<string>
  /** Lower limits than an operator's usual one, in major units. */
  amountsMax: Record<string, number>
  /** From a number's digits to the operator that it has moved to. Prediction still goes by its prefix. */
  ported: Map<string, string>
  /** From a number's digits to the operator that is predicted for it. */
  predictions: Map<string, string>
  /** The latest requests, oldest first, each as 'GET /v2/active-conf'. */
  requests: string[]
  /** By `payoutId`. */
  payouts: Map<string, PawapayPayout & PayoutRequest>
  /** By `remittanceId`. An id may be here and in `payouts`, and is then paid twice. */
  remittances: Map<string, PawapayPayout & RemittanceRequest>
  stop(): Promise<void>
}

const requestsMax = 1_000
const queuePollMs = 20

/** Sums are made in hundredths, which are whole numbers and so exact. */
const hundredths = (major: string | number): number => Math.round(Number(major) * 100)

const walletsOf = ({ country, operators }: Market): string[] => [
  ...new Set(operators.flatMap(({ terms }) => terms.map(({ currency }) => `${country} ${currency}`))),
]

const failure = (failureCode: string): Required<Pick<PawapayPayout, 'failureReason'>> => ({
  failureReason: { failureCode, failureMessage: failureCode.toLowerCase().replaceAll('_', ' ') },
})

function statusOf({ closed, delayed }: PawapayStandIn, code: string, operationType: string): string {
  if (closed.has(code)) return 'CLOSED'
  return delayed.has(code) && operationType !== 'DEPOSIT' ? 'DELAYED' : 'OPERATIONAL'
}

const isEnabled = ({ notEnabled, apisNotEnabled }: PawapayStandIn, code: string, type: OperationType): boolean =>
  !notEnabled.has(code) && !apisNotEnabled.has(type)

const marketsIn = ({ country }: Filters): Market[] => markets.filter((market) => !country || market.country === country)
const typesIn = ({ operationType }: Filters, types: string[]): string[] =>
  types.filter((type) => !operationType || type === operationType)

/** It covers every operator, whatever this account may use. */
function availability(standIn: PawapayStandIn, filter: Filters): object[] {
  const types = typesIn(filter, ['DEPOSIT', 'PAYOUT', 'REFUND', 'REMITTANCE'])
  return marketsIn(filter).map(({ country, operators }) => ({
    country,
    providers: operators.map(({ code }) => ({
      provider: code,
      operationTypes: types.map((operationType) => ({ operationType, status: statusOf(standIn, code, operationType) })),
    })),
  }))
}

/** An operator with nothing that the filter asks for is left out, and so is a country with no operator left. */
function activeConf(standIn: PawapayStandIn, filter: Filters): object {
  const companyName = 'Stand-in Ltd'
  const assets = 'https://static-content.pawapay.io'
  function operation(code: string, type: string, { decimals, min, max }: Terms): object {
    const isWhole = !decimals || standIn.wholeUnitsOnly.has(code) || (type === 'DEPOSIT' && wholeDepositsOnly.has(code))
    return {
      minAmount: String(min),
      maxAmount: String(standIn.amountsMax[code] ?? max),
      decimalsInAmount: isWhole ? 'NONE' : 'TWO_PLACES',
      status: statusOf(standIn, code, type),
      callbackUrl: standIn.callbackUrl,
    }
  }
  const countries = marketsIn(filter).flatMap(({ country, name, callingCode: prefix, operators }) => {
    const providers = operators.flatMap(({ code, name: displayName, terms }) => {
      const paying = (['PAYOUT', 'REMITTANCE'] as const).filter((type) => isEnabled(standIn, code, type))
      const types = typesIn(filter, ['DEPOSIT', ...paying])
      const currencies = terms.map((each) => ({
        currency: each.currency,
        displayName: each.currency,
        operationTypes: Object.fromEntries(types.map((type) => [type, operation(code, type, each)])),
      }))
      const logo = `${assets}/company_logos/${displayName.toLowerCase()}.png`
      return types.length ? { provider: code, displayName, logo, nameDisplayedToCustomer: companyName, currencies } : []
    })
    const flag = `${assets}/country_flags/${country.toLowerCase()}.svg`
    return providers.length ? { country, displayName: { en: name, fr: name }, prefix, flag, providers } : []
  })
  return { companyName, signatureConfiguration: { signedRequestsOnly: false, signedCallbacks: true }, countries }
}

export async function startPawapayStandIn(options: StandInOptions = {}): Promise<PawapayStandIn> {
  const habits = habitsOf(options)
  const payouts: PawapayStandIn['payouts'] = new Map()
  const remittances: PawapayStandIn['remittances'] = new Map()
  const cancelling = new WeakSet<PawapayPayout>()
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const keyId = 'HTTP_EC_P256_KEY:1'

  function refusalOf({ amount, currency, recipient }: PaymentRequest, market: Market): string | undefined {
    const { phoneNumber, provider } = recipient.accountDetails
    if (marketOf(phoneNumber) !== market) return 'INVALID_PHONE_NUMBER'
    const terms = market.operators
      .find(({ code }) => code === provider)
      ?.terms.find((each) => each.currency === currency)
    if (!terms) return 'INVALID_CURRENCY'
    const decimals = amount.split('.')[1]?.length ?? 0
    if (decimals > (standIn.wholeUnitsOnly.has(provider) ? 0 : terms.decimals)) return 'INVALID_AMOUNT'
    if (Number(amount) < terms.min || Number(amount) > terms.max) return 'AMOUNT_OUT_OF_BOUNDS'
    if (Number(amount) > (standIn.amountsMax[provider] ?? terms.max)) return 'AMOUNT_TOO_LARGE'
    if (standIn.closed.has(provider)) return 'PROVIDER_TEMPORARILY_UNAVAILABLE'
    const balance = standIn.wallets[`${market.country} ${currency}`] ?? 0
    return hundredths(amount) > hundredths(balance) ? 'PAWAPAY_WALLET_OUT_OF_FUNDS' : undefined
  }

  function addToWallet({ country, currency, amount }: PawapayPayout, direction: 1 | -1): void {
    const wallet = `${country} ${currency}`
    standIn.wallets[wallet] = (hundredths(standIn.wallets[wallet] ?? 0) + direction * hundredths(amount)) / 100
  }

  function initiate<Request extends PaymentRequest>(
    request: Request,
    id: string,
    accepted: Map<string, PawapayPayout & Request>,
  ): object {
    const { recipient } = request
    const earlier = accepted.get(id)
    if (earlier) return { status: 'DUPLICATE_IGNORED', created: earlier.created }
    const market = markets.find(({ operators }) =>
      operators.some(({ code }) => code === recipient.accountDetails.provider),
    )
    const refusal = market && refusalOf(request, market)
    if (!market || refusal) return { status: 'REJECTED', ...failure(refusal ?? 'INVALID_PROVIDER') }

    const created = new Date().toISOString()
    const amount = Number(request.amount).toFixed(2)
    const payout: PawapayPayout & Request = { ...request, amount, country: market.country, status: 'ENQUEUED', created }
    accepted.set(id, payout)
    addToWallet(payout, -1)
    submit(payout)
    return { status: 'ACCEPTED', created }
  }

  function submit(payout: PawapayPayout): void {
    const { phoneNumber, provider } = payout.recipient.accountDetails
    const outcome = outcomeOf(phoneNumber)
    // A cancellation that was accepted holds, even if the operator recovers before it is carried out.
    if (outcome === 'ENQUEUED' || cancelling.has(payout)) return
    if (standIn.delayed.has(provider)) {
      server.later(queuePollMs, () => submit(payout))
    } else if (outcome === 'PROCESSING') {
      payout.status = 'PROCESSING'
    } else {
      payout.status = 'ACCEPTED'
      const network = standIn.ported.get(phoneNumber) ?? operatorByPrefix(phoneNumber)
      const hasWallet = network === provider || (network !== undefined && onAnyNetwork.has(provider))
      server.later(habits.settleMs, () => finish(payout, hasWallet ? outcome : 'RECIPIENT_NOT_FOUND'))
    }
  }

  function finish(payout: PawapayPayout, failureCode: string | undefined): void {
    if (payout.status === 'FAILED') return
    if (failureCode) {
      Object.assign(payout, { status: 'FAILED' }, failure(failureCode))
      addToWallet(payout, 1)
    } else {
      const providerTransactionId = hash('sha256', JSON.stringify(payout)).slice(0, 12).toUpperCase()
      Object.assign(payout, { status: 'COMPLETED', providerTransactionId })
    }
    if (standIn.callbackUrl) callBack(new URL(standIn.callbackUrl), { ...payout, clientReferenceId: undefined })
  }

  function callBack(url: URL, payout: object): void {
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
  app.use((c, next) => {
    if (standIn.requests.push(`${c.req.method} ${c.req.path}`) > requestsMax) standIn.requests.shift()
    return next()
  })
  app.use(misbehave(habits, failure('UNKNOWN_ERROR')), async (c, next) =>
    c.req.header('authorization') === `Bearer ${standIn.token}`
      ? next()
      : c.json({ status: 'REJECTED', ...failure('AUTHENTICATION_ERROR') }, 403),
  )

  /** The two APIs work alike, and know nothing of each other's ids. */
  function serveApi<IdName extends string, Request extends PaymentRequest & Record<IdName, string>>(
    type: OperationType,
    idName: IdName,
    shape: z.ZodType<Request>,
    accepted: Map<string, PawapayPayout & Request>,
  ): void {
    const path = `/v2/${type.toLowerCase()}s`
    const notAllowed = { status: 'REJECTED', ...failure(`${type}S_NOT_ALLOWED`) }
    const isAllowed = ({ recipient }: Request): boolean => isEnabled(standIn, recipient.accountDetails.provider, type)
    const replyTo = (request: Request): object => ({
      [idName]: request[idName],
      ...initiate(request, request[idName], accepted),
    })
    app.post(path, async (c) => {
      const { data } = shape.safeParse(await c.req.json().catch(() => null))
      if (!data) return c.json(malformed, 400)
      return isAllowed(data) ? c.json(replyTo(data)) : c.json(notAllowed, 403)
    })
    app.post(`${path}/bulk`, async (c) => {
      const { data } = z
        .array(shape)
        .max(20)
        .safeParse(await c.req.json().catch(() => null))
      if (!data) return c.json(malformed, 400)
      // The documents promise no order.
      return data.every(isAllowed) ? c.json(data.map(replyTo).reverse()) : c.json(notAllowed, 403)
    })
    app.get(`${path}/:id`, (c) => {
      const data: object | undefined = accepted.get(c.req.param('id'))
      return c.json(data ? { status: 'FOUND', data } : { status: 'NOT_FOUND' })
    })
    app.post(`${path}/fail-enqueued/:id`, (c) => {
      const id = c.req.param('id')
      const payout = accepted.get(id)
      if (payout?.status !== 'ENQUEUED') {
        return c.json({ [idName]: id, status: 'REJECTED', ...failure(payout ? 'INVALID_STATE' : 'NOT_FOUND') })
      }
      cancelling.add(payout)
      server.later(habits.settleMs, () => finish(payout, 'MANUALLY_CANCELLED'))
      return c.json({ [idName]: id, status: 'ACCEPTED' })
    })
  }
  serveApi('PAYOUT', 'payoutId', payoutRequest, payouts)
  serveApi('REMITTANCE', 'remittanceId', remittanceRequest, remittances)
  const getFiltered = (path: string, reply: (filter: Filters) => object): unknown =>
    app.get(path, (c) => {
      const { data } = filters.safeParse(c.req.query())
      return data ? c.json(reply(data)) : c.json(failure('INVALID_PARAMETER'), 400)
    })
  getFiltered('/v2/active-conf', (filter) => activeConf(standIn, filter))
  getFiltered('/v2/availability', (filter) => availability(standIn, filter))
  getFiltered('/v2/wallet-balances', (filter) => {
    const wallets = marketsIn(filter).flatMap(walletsOf)
    const balances = wallets.map((wallet) => {
      const [country, currency] = wallet.split(' ')
      return { country, balance: (standIn.wallets[wallet] ?? 0).toFixed(2), currency, provider: '' }
    })
    return { balances }
  })
  app.post('/v2/predict-provider', async (c) => {
    const { data } = z.strictObject({ phoneNumber: z.string() }).safeParse(await c.req.json().catch(() => null))
    const phoneNumber = cleanNumber(data?.phoneNumber ?? '')
    const country = marketOf(phoneNumber)?.country
    const provider = standIn.predictions.get(phoneNumber) ?? operatorByPrefix(phoneNumber)
    return country && provider ? c.json({ country, provider, phoneNumber }) : c.json(failure('INVALID_PARAMETER'), 400)
  })
  app.get('/v2/public-key/http', (c) => c.json([{ id: keyId, key: publicKey.export({ type: 'spki', format: 'pem' }) }]))

  const server = await listen(app, habits, options.port)
  const standIn: PawapayStandIn = {
    url: server.url,
    token: 'stand-in-token',
    habits,
    callbackUrl: options.callbackUrl,
    wallets: {
      ...Object.fromEntries(markets.flatMap(walletsOf).map((wallet) => [wallet, 30_000_000_000])),
      'KEN KES': 1_000_000_000,
    },
    notEnabled: new Set(),
    apisNotEnabled: new Set(),
    closed: new Set(),
    delayed: new Set(),
    wholeUnitsOnly: new Set(),
    amountsMax: {},
    ported: new Map(),
    predictions: new Map(),
    requests: [],
    payouts,
    remittances,
    stop: server.stop,
  }
  return standIn
}
