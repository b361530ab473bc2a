// Paystack's transfers, as its OpenAPI file and public documents describe them. It shares no code with the adapter.
import { createHmac, randomBytes } from 'node:crypto'
import { Hono } from 'hono'
import { z } from 'zod'
import { type Habits, habitsOf, listen, misbehave, type StandInEnv, type StandInOptions } from './stand-in.ts'

interface PaystackTransfer {
  id: number
  amount: number
  reference: string
  reason: string
  status: 'pending' | 'otp' | 'success' | 'failed' | 'reversed' | 'abandoned'
  transfer_code: string
  createdAt: string
  updatedAt: string
  transferred_at: string | null
  fee_charged: number
  /** Why it failed. */
  gateway_response: string | null
  session: { provider: string | null; id: string | null }
  recipient: Recipient
}

interface PaystackStandIn {
  url: string
  secretKey: string
  habits: Habits
  callbackUrl: string | undefined
  balanceKobo: number
  asksForOtp: boolean
  /** For each endpoint. Making a transfer is allowed half as often again. */
  requestsPerMinuteMax: number
  /** The codes of the banks that are down. Their transfers fail. */
  banksDown: Set<string>
  /** Who holds an account, by its number. Any other is held by OTIENO AMINA. */
  holders: Map<string, string>
  /** By reference. One was made in the dashboard. */
  transfers: Map<string, PaystackTransfer>
  /** Changes a transfer's status, and sends its webhook. */
  move(transfer: PaystackTransfer, status: PaystackTransfer['status']): void
  stop(): Promise<void>
}

/** Accounts at bank 011 that the stand-in gives a meaning to. It pays every other. */
export const paystackAccounts = {
  unknown: '0000000017',
  fails: '0000000024',
  pending: '0000000031',
  reversed: '0000000048',
  watchlisted: '0000000055',
}

const recipientRequest = z.object({
  type: z.literal('nuban'),
  name: z.string().min(1),
  account_number: z.string().regex(/^\d{10}$/),
  bank_code: z.string(),
})

const transferRequest = z.object({
  source: z.literal('balance'),
  amount: z.int().positive(),
  recipient: z.string(),
  reference: z.string().regex(/^[a-z0-9_-]{16,50}$/),
  reason: z.string().default(''),
})

const constants = { currency: 'NGN', domain: 'test', integration: 100_032 }
const transferConstants = { ...constants, source: 'balance', source_details: null, failures: null, titan_code: null }

const newRecipient = (id: number, name: string, account_number: string, bank_code: string, account_name: string) => ({
  ...constants,
  ...{ id, name, type: 'nuban', recipient_code: `RCP_${randomBytes(8).toString('hex')}` },
  ...{ active: true, description: '', email: '', is_deleted: false, isDeleted: false },
  ...{ createdAt: new Date().toISOString(), updatedAt: new Date().toISOString() },
  details: { authorization_code: null, account_number, account_name, bank_code, bank_name: 'Stand-in Bank' },
})

type Recipient = ReturnType<typeof newRecipient>

const feeFor = (kobo: number): number => (kobo <= 5_000_00 ? 10_00 : kobo <= 50_000_00 ? 25_00 : 50_00)
const stampDutyFor = (kobo: number): number => (kobo >= 10_000_00 ? 50_00 : 0)
const success = (message: string, data: unknown): object => ({ status: true, message, data })
const error = (message: string, code?: string): object => ({ status: false, message, type: 'validation_error', code })
const shown = (transfer: PaystackTransfer): object => ({
  ...transferConstants,
  request: transfer.id,
  fees_breakdown: null,
  ...transfer,
})

export async function startPaystackStandIn(options: StandInOptions = {}): Promise<PaystackStandIn> {
  const habits = habitsOf(options)
  const recipients = new Map<string, Recipient>()
  const transfers = new Map<string, PaystackTransfer>()
  const holderOf = (accountNumber: string): string | undefined =>
    accountNumber === paystackAccounts.unknown ? undefined : (standIn.holders.get(accountNumber) ?? 'OTIENO AMINA')

  function create(recipient: Recipient, reference: string, amount: number, reason: string): PaystackTransfer {
    const now = new Date().toISOString()
    const transfer: PaystackTransfer = {
      ...{ id: transfers.size + 1, amount, reference, reason, recipient, fee_charged: feeFor(amount) },
      ...{
        createdAt: now,
        updatedAt: now,
        transferred_at: null,
        gateway_response: null,
        session: { provider: null, id: null },
      },
      status: standIn.asksForOtp ? 'otp' : 'pending',
      transfer_code: `TRF_${randomBytes(8).toString('hex')}`,
    }
    transfers.set(reference, transfer)
    standIn.balanceKobo -= amount + transfer.fee_charged
    return transfer
  }

  function move(transfer: PaystackTransfer, status: PaystackTransfer['status']): void {
    const wasPaid = transfer.status === 'success'
    Object.assign(transfer, { status, updatedAt: new Date().toISOString() })
    if (status === 'success') {
      standIn.balanceKobo -= wasPaid ? 0 : stampDutyFor(transfer.amount)
      transfer.transferred_at = transfer.updatedAt
      transfer.session = { provider: 'nip', id: `110006${String(transfer.id).padStart(24, '0')}` }
    } else standIn.balanceKobo += transfer.amount + (wasPaid ? 0 : transfer.fee_charged)
    if (!standIn.callbackUrl || status === 'abandoned') return
    // Spaced and escaped as JSON.stringify would not, so that only the raw bytes verify.
    const body = JSON.stringify({ event: `transfer.${status}`, data: shown(transfer) }, null, 1).replaceAll('/', '\\/')
    const signature = createHmac('sha512', standIn.secretKey).update(body).digest('hex')
    server.deliver(standIn.callbackUrl, body, { 'content-type': 'application/json', 'x-paystack-signature': signature })
  }

  function settle(transfer: PaystackTransfer): void {
    const { account_number: account, bank_code: bank } = transfer.recipient.details
    if (transfer.status !== 'pending' || account === paystackAccounts.pending) return
    if (standIn.banksDown.has(bank)) transfer.gateway_response = 'An error occurred with the recipient bank'
    else if (account === paystackAccounts.fails) transfer.gateway_response = 'Account closed'
    move(transfer, transfer.gateway_response ? 'failed' : 'success')
    if (account === paystackAccounts.reversed) server.later(20 * habits.settleMs, () => move(transfer, 'reversed'))
  }

  const app = new Hono<StandInEnv>()
  app.use(misbehave(habits, { status: false, message: 'An error occurred' }), async (c, next) =>
    c.req.header('authorization') === `Bearer ${standIn.secretKey}` ? next() : c.json(error('Invalid key'), 401),
  )
  const windows = new Map<string, { endsAtMs: number; count: number }>()
  app.use(async (c, next) => {
    const endpoint = `${c.req.method} ${c.req.path.replace(/(?<=verify).*/, '')}`
    const known = windows.get(endpoint)
    const window = known && known.endsAtMs > Date.now() ? known : { endsAtMs: Date.now() + 60_000, count: 0 }
    windows.set(endpoint, window)
    if (++window.count <= standIn.requestsPerMinuteMax * (endpoint === 'POST /transfer' ? 1.5 : 1)) return next()
    c.header('x-ratelimit-reset', String(Math.ceil((window.endsAtMs - Date.now()) / 1_000)))
    return c.json({ ...error('Rate limit exceeded!', 'rate_limited'), type: 'api_error' }, 429)
  })
  app.get('/bank/resolve', (c) => {
    const { account_number = '' } = c.req.query()
    const account_name = /^\d{10}$/.test(account_number) && holderOf(account_number)
    return account_name
      ? c.json(success('Account number resolved', { account_number, account_name, bank_id: 7 }))
      : c.json(error('Could not resolve account name. Check parameters or try again.'), 422)
  })
  app.post('/transferrecipient', async (c) => {
    const { data } = recipientRequest.safeParse(await c.req.json().catch(() => null))
    if (!data) return c.json(error('Invalid parameters', 'invalid_params'), 400)
    const { name, account_number, bank_code } = data
    const holder = holderOf(account_number)
    if (!holder) return c.json(error('Cannot resolve account'), 400)
    const account = `${bank_code}/${account_number}`
    const recipient = recipients.get(account) ?? newRecipient(recipients.size, name, account_number, bank_code, holder)
    recipients.set(account, recipient).set(recipient.recipient_code, recipient)
    return c.json(success('Transfer recipient created successfully', recipient), 201)
  })
  app.post('/transfer', async (c) => {
    const { data } = transferRequest.safeParse(await c.req.json().catch(() => null))
    const recipient = data && recipients.get(data.recipient)
    if (!data || !recipient) return c.json(error('Invalid parameters', 'invalid_params'), 400)
    if (data.amount < 50_00) return c.json(error('The minimum amount you may send is NGN 50'), 400)
    if (data.amount > 10_000_000_00) return c.json(error('The maximum amount you may send is NGN 10,000,000'), 400)
    if (recipient.details.account_number === paystackAccounts.watchlisted) {
      return c.json(error('This account is on a watchlist, and transfers to it are disabled'), 400)
    }
    // The balance is checked first, so a repeat may be refused for it.
    if (data.amount + feeFor(data.amount) + stampDutyFor(data.amount) > standIn.balanceKobo) {
      return c.json(error('Your balance is not enough to fulfil this request', 'insufficient_balance'), 400)
    }
    if (transfers.has(data.reference)) {
      return c.json(error('Please provide a unique reference', 'duplicate_transfer_reference'), 400)
    }
    const transfer = create(recipient, data.reference, data.amount, data.reason)
    server.later(habits.settleMs, () => settle(transfer))
    const queued = { ...shown(transfer), recipient: recipient.id, transfersessionid: [], transfertrials: [] }
    return c.json(success('Transfer has been queued', { ...queued, session: undefined, fee_charged: undefined }))
  })
  app.get('/transfer/verify/:reference', (c) => {
    const transfer = transfers.get(c.req.param('reference'))
    return transfer ? c.json(success('Transfer retrieved', shown(transfer))) : c.json(error('Transfer not found'), 404)
  })
  app.get('/transfer', (c) => {
    const { from = '0', to = '9', status, next, per_page: perPage = '50' } = c.req.query()
    const idMax = next ? Number(atob(next)) : Number.POSITIVE_INFINITY
    const newestFirst = [...transfers.values()]
      .filter((each) => each.createdAt >= from && each.createdAt <= to && each.id <= idMax)
      .filter((each) => !status || each.status === status)
      .reverse()
    const rows = newestFirst.slice(0, Math.min(100, Number(perPage)))
    const following = newestFirst[rows.length]
    const meta = { next: following ? btoa(String(following.id)) : null, previous: null, perPage: Number(perPage) }
    return c.json({ ...success('Transfers retrieved', rows.map(shown)), meta })
  })
  app.get('/balance', (c) => c.json(success('Balances retrieved', [{ currency: 'NGN', balance: standIn.balanceKobo }])))

  const server = await listen(app, habits, options.port)
  const standIn: PaystackStandIn = {
    url: server.url,
    secretKey: 'sk_test_standin',
    habits,
    callbackUrl: options.callbackUrl,
    balanceKobo: 10_000_000_000_00,
    asksForOtp: false,
    requestsPerMinuteMax: 600,
    banksDown: new Set(),
    holders: new Map(),
    transfers,
    move,
    stop: server.stop,
  }
  const landlord = newRecipient(0, 'Landlord', '0000000220', '011', 'LANDLORD')
  create(landlord, 'made-in-the-dashboard', 250_000_00, 'Rent').status = 'success'
  return standIn
}
