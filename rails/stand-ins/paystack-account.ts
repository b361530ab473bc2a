// One business's account at the Paystack stand-in: its recipients, its transfers, and what they do to its balance.
import { randomBytes } from 'node:crypto'
import { type Channel, feeFor, type Market } from './paystack-markets.ts'

export interface Recipient {
  id: number
  type: string
  currency: string
  recipient_code: string
  details: { account_number: string; account_name: string | null; bank_code: string }
}

export interface PaystackTransfer {
  id: number
  amount: number
  currency: string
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

export interface PaystackAccount {
  readonly market: Market
  secretKey: string
  /** In minor units of the market's currency. */
  balance: number
  /** The default is the stand-in's `callbackUrl`. */
  callbackUrl?: string
  /** By reference. One was made in the dashboard. */
  readonly transfers: Map<string, PaystackTransfer>
  /** By recipient code. */
  readonly recipients: Map<string, Recipient>
}

interface NewRecipient {
  type: string
  name: string
  account_number: string
  bank_code: string
}

const constants = { domain: 'test', integration: 100_032 }

export function openAccount(market: Market): PaystackAccount {
  const { secretKey, landlord } = market
  const account = { market, secretKey, balance: 10_000_000_000_00, transfers: new Map(), recipients: new Map() }
  const [type, bank_code, account_number] = landlord
  const recipient = saveRecipient(account, { type, name: 'Landlord', bank_code, account_number }, 'LANDLORD')
  const rent = { reference: 'made-in-the-dashboard', amount: 25_000_00, reason: 'Rent' }
  createTransfer(account, recipient, rent).status = 'success'
  return account
}

export const channelOf = ({ market }: PaystackAccount, { type }: Recipient): Channel => market.channels[type] as Channel

/** Saving an account again gives the record that it already has. */
export function saveRecipient(account: PaystackAccount, given: NewRecipient, holder: string | null): Recipient {
  const { type, name, account_number, bank_code } = given
  const known = [...account.recipients.values()].find(
    ({ details }) => details.account_number === account_number && details.bank_code === bank_code,
  )
  if (known) return known
  const now = new Date().toISOString()
  const recipient = {
    ...constants,
    ...{ id: account.recipients.size, name, type, currency: account.market.currency },
    ...{
      active: true,
      description: '',
      email: '',
      is_deleted: false,
      isDeleted: false,
      createdAt: now,
      updatedAt: now,
    },
    recipient_code: `RCP_${randomBytes(8).toString('hex')}`,
    details: { authorization_code: null, account_number, account_name: holder, bank_code, bank_name: 'Stand-in Bank' },
  }
  account.recipients.set(recipient.recipient_code, recipient)
  return recipient
}

const stampDutyOn = ({ market }: PaystackAccount, amount: number): number => market.stampDutyFor?.(amount) ?? 0

export const canAfford = (account: PaystackAccount, recipient: Recipient, amount: number): boolean =>
  amount + feeFor(channelOf(account, recipient), amount) + stampDutyOn(account, amount) <= account.balance

export function createTransfer(
  account: PaystackAccount,
  recipient: Recipient,
  { reference, amount, reason }: Pick<PaystackTransfer, 'reference' | 'amount' | 'reason'>,
): PaystackTransfer {
  const now = new Date().toISOString()
  const transfer: PaystackTransfer = {
    ...{ id: account.transfers.size + 1, amount, currency: account.market.currency, reference, reason, recipient },
    ...{ status: 'pending', createdAt: now, updatedAt: now, transferred_at: null, gateway_response: null },
    fee_charged: feeFor(channelOf(account, recipient), amount),
    session: { provider: null, id: null },
    transfer_code: `TRF_${randomBytes(8).toString('hex')}`,
  }
  account.transfers.set(reference, transfer)
  account.balance -= amount + transfer.fee_charged
  return transfer
}

export function changeStatus(
  account: PaystackAccount,
  transfer: PaystackTransfer,
  status: PaystackTransfer['status'],
): void {
  const wasPaid = transfer.status === 'success'
  Object.assign(transfer, { status, updatedAt: new Date().toISOString() })
  if (status !== 'success') {
    const keepsFee = wasPaid || (account.market.chargesForFailure && status !== 'abandoned')
    account.balance += transfer.amount + (keepsFee ? 0 : transfer.fee_charged)
    return
  }
  account.balance -= wasPaid ? 0 : stampDutyOn(account, transfer.amount)
  transfer.transferred_at = transfer.updatedAt
  if (transfer.recipient.type === 'nuban') {
    transfer.session = { provider: 'nip', id: `110006${String(transfer.id).padStart(24, '0')}` }
  }
}

/** A transfer as the API and its webhooks show it. */
export const shown = (transfer: PaystackTransfer): object => ({
  ...constants,
  ...{ source: 'balance', source_details: null, failures: null, titan_code: null, fees_breakdown: null },
  request: transfer.id,
  ...transfer,
})
