// Paystack's transfers, as its OpenAPI file and public documents describe them. It shares no code with the adapter.
import { createHmac } from 'node:crypto'
import { Hono } from 'hono'
import { z } from 'zod'
import {
  canAfford,
  changeStatus,
  channelOf,
  createTransfer,
  openAccount,
  type PaystackAccount,
  type PaystackTransfer,
  saveRecipient,
  shown,
} from './paystack-account.ts'
import { type Channel, markets, type PaystackCountry } from './paystack-markets.ts'
import { type Habits, habitsOf, listen, misbehave, type StandInEnv, type StandInOptions } from './stand-in.ts'

interface PaystackStandIn {
  url: string
  /** A business pays only within its own country, so each country has an account, which its key selects. */
  accounts: Record<PaystackCountry, PaystackAccount>
  /** These three are the Nigerian account's. */
  secretKey: string
  balanceKobo: number
  transfers: Map<string, PaystackTransfer>
  habits: Habits
  callbackUrl: string | undefined
  asksForOtp: boolean
  /** For each account and endpoint. Making a transfer is allowed half as often again. */
  requestsPerMinuteMax: number
  /** The codes of the banks and mobile networks that are down. Their transfers fail. */
  banksDown: Set<string>
  /** Who holds an account, by its number. Any other is held by OTIENO AMINA. */
  holders: Map<string, string>
  /** The code of the network that a wallet has moved to, by its national number. */
  ported: Map<string, string>
  /** Changes the status of any account's transfer, and sends its webhook. */
  move(transfer: PaystackTransfer, status: PaystackTransfer['status']): void
  stop(): Promise<void>
}

/**
 * Accounts at bank 011 that the stand-in gives a meaning to. An account or a wallet in any country means the same if it
 * ends in the same seven digits. It pays every other.
 */
export const paystackAccounts = {
  unknown: '0000000017',
  fails: '0000000024',
  pending: '0000000031',
  reversed: '0000000048',
  watchlisted: '0000000055',
}

const means = (accountNumber: string, meaning: keyof typeof paystackAccounts): boolean =>
  accountNumber.endsWith(paystackAccounts[meaning].slice(-7))

const recipientRequest = z.object({
  type: z.enum(['nuban', 'ghipss', 'kepss', 'basa', 'mobile_money']),
  name: z.string().min(1),
  account_number: z.string(),
  bank_code: z.string(),
  currency: z.string().optional(),
})

const transferRequest = z.object({
  source: z.literal('balance'),
  amount: z.int().positive(),
  currency: z.string().default('NGN'),
  recipient: z.string(),
  reference: z.string().regex(/^[a-z0-9_-]{16,50}$/),
  reason: z.string().default(''),
})

const success = (message: string, data: unknown): object => ({ status: true, message, data })
const error = (message: string, code?: string): object => ({ status: false, message, type: 'validation_error', code })

export async function startPaystackStandIn(options: StandInOptions = {}): Promise<PaystackStandIn> {
  const habits = habitsOf(options)
  const { NG, GH, KE, ZA } = markets
  const accounts = { NG: openAccount(NG), GH: openAccount(GH), KE: openAccount(KE), ZA: openAccount(ZA) }
  const all = Object.values(accounts)

  function holderOf({ accountNumbers, networkOf }: Channel, bank: string, number: string): string | undefined {
    if (!accountNumbers.test(number) || means(number, 'unknown')) return undefined
    if (networkOf && (standIn.ported.get(number) ?? networkOf(number)) !== bank) return undefined
    return standIn.holders.get(number) ?? 'OTIENO AMINA'
  }

  function move(transfer: PaystackTransfer, status: PaystackTransfer['status']): void {
    const account = all.find(({ market }) => market.currency === transfer.currency) as PaystackAccount
    changeStatus(account, transfer, status)
    const url = account.callbackUrl ?? standIn.callbackUrl
    if (!url || status === 'abandoned') return
    // Spaced and escaped as JSON.stringify would not, so that only the raw bytes verify.
    const body = JSON.stringify({ event: `transfer.${status}`, data: shown(transfer) }, null, 1).replaceAll('/', '\\/')
    const signature = createHmac('sha512', account.secretKey).update(body).digest('hex')
    server.deliver(url, body, { 'content-type': 'application/json', 'x-paystack-signature': signature })
  }

  function settle(transfer: PaystackTransfer, channel: Channel): void {
    const { account_number: number, bank_code: bank } = transfer.recipient.details
    if (transfer.status !== 'pending' || means(number, 'pending')) return
    if (standIn.banksDown.has(bank)) transfer.gateway_response = 'An error occurred with the recipient bank'
    else if (!holderOf(channel, bank, number)) transfer.gateway_response = 'Account number is invalid'
    else if (means(number, 'fails')) transfer.gateway_response = 'Account closed'
    move(transfer, transfer.gateway_response ? 'failed' : 'success')
    if (means(number, 'reversed')) server.later(20 * habits.settleMs, () => move(transfer, 'reversed'))
  }

  const app = new Hono<StandInEnv & { Variables: { account: PaystackAccount } }>()
  const windows = new Map<string, { endsAtMs: number; count: number }>()
  app.use(async (c, next) => {
    const account = all.find(({ secretKey }) => c.req.header('authorization') === `Bearer ${secretKey}`)
    if (!account) return c.json(error('Invalid key'), 401)
    c.set('account', account)
    const endpoint = `${c.req.method} ${c.req.path.replace(/(?<=verify).*/, '')}`
    const name = `${account.market.currency} ${endpoint}`
    const known = windows.get(name)
    const window = known && known.endsAtMs > Date.now() ? known : { endsAtMs: Date.now() + 60_000, count: 0 }
    windows.set(name, window)
    if (++window.count <= standIn.requestsPerMinuteMax * (endpoint === 'POST /transfer' ? 1.5 : 1)) return next()
    c.header('x-ratelimit-reset', String(Math.ceil((window.endsAtMs - Date.now()) / 1_000)))
    return c.json({ ...error('Rate limit exceeded!', 'rate_limited'), type: 'api_error' }, 429)
  })
  app.get('/bank/resolve', (c) => {
    const { market } = c.var.account
    const { account_number = '', bank_code = '' } = c.req.query()
    const channel = Object.values(market.channels).find(({ bankCodes }) => bankCodes.test(bank_code))
    // A country that has no lookup gets the same words as an account that does not exist.
    const account_name = market.resolvesAccounts && channel && holderOf(channel, bank_code, account_number)
    return account_name
      ? c.json(success('Account number resolved', { account_number, account_name, bank_id: 7 }))
      : c.json(error('Could not resolve account name. Check parameters or try again.'), 422)
  })
  app.post('/transferrecipient', async (c) => {
    const { data } = recipientRequest.safeParse(await c.req.json().catch(() => null))
    if (!data) return c.json(error('Invalid parameters', 'invalid_params'), 400)
    const { market } = c.var.account
    const channel = market.channels[data.type]
    // Another country's bank gets the same words as a mistyped code.
    if (!channel?.bankCodes.test(data.bank_code)) return c.json(error('Bank is invalid', 'invalid_bank_code'), 400)
    if (data.currency && data.currency !== market.currency) {
      return c.json(error('Currency not supported by merchant', 'unsupported_currency'), 400)
    }
    if (!channel.accountNumbers.test(data.account_number)) return c.json(error('Account number is invalid'), 400)
    const holder = market.resolvesAccounts ? holderOf(channel, data.bank_code, data.account_number) : null
    if (holder === undefined) return c.json(error('Cannot resolve account'), 400)
    return c.json(success('Transfer recipient created successfully', saveRecipient(c.var.account, data, holder)), 201)
  })
  app.post('/transfer', async (c) => {
    const { account } = c.var
    const { data } = transferRequest.safeParse(await c.req.json().catch(() => null))
    const recipient = data && account.recipients.get(data.recipient)
    if (!data || !recipient) return c.json(error('Invalid parameters', 'invalid_params'), 400)
    if (data.currency !== account.market.currency) {
      return c.json(error('Currency not supported by merchant', 'unsupported_currency'), 400)
    }
    const channel = channelOf(account, recipient)
    const limit = (which: string, amount: number): object =>
      error(`The ${which} amount you may send in a single transfer at this time is: ${amount / 100} ${data.currency}`)
    if (data.amount < channel.amountMin) return c.json(limit('minimum', channel.amountMin), 400)
    if (data.amount > channel.amountMax) return c.json(limit('maximum', channel.amountMax), 400)
    if (means(recipient.details.account_number, 'watchlisted')) {
      return c.json(error('This account is on a watchlist, and transfers to it are disabled'), 400)
    }
    // The balance is checked first, so a repeat may be refused for it.
    if (!canAfford(account, recipient, data.amount)) {
      return c.json(error('Your balance is not enough to fulfil this request', 'insufficient_balance'), 400)
    }
    if (account.transfers.has(data.reference)) {
      return c.json(error('Please provide a unique reference', 'duplicate_transfer_reference'), 400)
    }
    const transfer = createTransfer(account, recipient, data)
    if (standIn.asksForOtp) transfer.status = 'otp'
    server.later(habits.settleMs, () => settle(transfer, channel))
    const queued = { ...shown(transfer), recipient: recipient.id, transfersessionid: [], transfertrials: [] }
    return c.json(success('Transfer has been queued', { ...queued, session: undefined, fee_charged: undefined }))
  })
  app.get('/transfer/verify/:reference', (c) => {
    const transfer = c.var.account.transfers.get(c.req.param('reference'))
    return transfer ? c.json(success('Transfer retrieved', shown(transfer))) : c.json(error('Transfer not found'), 404)
  })
  app.get('/transfer', (c) => {
    const { from = '0', to = '9', status, next, per_page: perPage = '50' } = c.req.query()
    const idMax = next ? Number(atob(next)) : Number.POSITIVE_INFINITY
    const newestFirst = [...c.var.account.transfers.values()]
      .filter((each) => each.createdAt >= from && each.createdAt <= to && each.id <= idMax)
      .filter((each) => !status || each.status === status)
      .reverse()
    const rows = newestFirst.slice(0, Math.min(100, Number(perPage)))
    const following = newestFirst[rows.length]
    const meta = { next: following ? btoa(String(following.id)) : null, previous: null, perPage: Number(perPage) }
    return c.json({ ...success('Transfers retrieved', rows.map(shown)), meta })
  })
  app.get('/balance', (c) => {
    const { market, balance } = c.var.account
    const dollars = market.holdsDollars ? [{ currency: 'USD', balance: 120_00 }] : []
    return c.json(success('Balances retrieved', [...dollars, { currency: market.currency, balance }]))
  })

  const unreliable = new Hono<StandInEnv>().use(misbehave(habits, { status: false, message: 'An error occurred' }))
  const server = await listen(unreliable.route('/', app), habits, options.port)
  const standIn: PaystackStandIn = {
    url: server.url,
    accounts,
    get secretKey() {
      return accounts.NG.secretKey
    },
    set secretKey(key) {
      accounts.NG.secretKey = key
    },
    get balanceKobo() {
      return accounts.NG.balance
    },
    set balanceKobo(kobo) {
      accounts.NG.balance = kobo
    },
    transfers: accounts.NG.transfers,
    habits,
    callbackUrl: options.callbackUrl,
    asksForOtp: false,
    requestsPerMinuteMax: 600,
    banksDown: new Set(),
    holders: new Map(),
    ported: new Map(),
    move,
    stop: server.stop,
  }
  return standIn
}
