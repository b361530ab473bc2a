// Each provider's stand-in, as a run needs it: how to reach it, whom it pays, how it fails, and what it has done.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { bankAccounts, bankDebtor, createBankStandIn } from '../../../rails/stand-ins/bank.ts'
import { startPawapayStandIn } from '../../../rails/stand-ins/pawapay.ts'
import { paystackAccounts, startPaystackStandIn } from '../../../rails/stand-ins/paystack.ts'

const habitsFor = (random) => ({
  settleMs: 400,
  outage: 0.03,
  replyLost: 0.05,
  callbackLost: 0.2,
  random: () => random.between(0, 999) / 1_000,
})

/** A fault that gives a field another value, and then its own again. */
const swap = (holder, field, value) => () => {
  const before = holder[field]
  holder[field] = value
  return () => (holder[field] = before)
}

/** A fault that keeps a wallet empty, though payouts that fail meanwhile are paid back into it. */
const drain = (wallets, name) => () => {
  const before = wallets[name]
  Object.defineProperty(wallets, name, { get: () => 0, set() {} })
  return () => Object.defineProperty(wallets, name, { value: before, writable: true })
}

const hooksOf = (standIn, rail) => ({
  work: async (gatewayUrl) => (standIn.callbackUrl = `${gatewayUrl}/rails/${rail}/callback`),
  calm: () => Object.assign(standIn.habits, { outage: 0, replyLost: 0 }),
  stop: standIn.stop,
})

/** `recipients` are `[rail, account, whether it can be paid]`. `records` are in the order made. */
export const witnesses = {
  async pawapay({ random }) {
    const standIn = await startPawapayStandIn(habitsFor(random))
    const statuses = { COMPLETED: 'paid', RECIPIENT_NOT_FOUND: 'rejected', MANUALLY_CANCELLED: 'recalled' }
    const paid = ['+254712345678', '+256772123456', '+256701123456']
    const unpaid = ['+254703456089', '+256783456119']
    return {
      ...hooksOf(standIn, 'mpesa'),
      config: { adapter: 'pawapay', options: { token: standIn.token, baseUrl: standIn.url } },
      secret: standIn.token,
      recipients: [...paid, ...paid, ...unpaid].map((phone) => [
        phone.startsWith('+254') ? 'mpesa' : 'mtn_momo',
        { phone },
        paid.includes(phone),
      ]),
      faults: {
        outage: swap(standIn.habits, 'outage', 1),
        'credentials refused': swap(standIn, 'token', 'another'),
        'no float in Kenya': drain(standIn.wallets, 'KEN KES'),
        'no float in Uganda': drain(standIn.wallets, 'UGA UGX'),
      },
      records: () =>
        [...standIn.payouts.values()].map(({ clientReferenceId, amount, currency, status, failureReason }) => ({
          transferId: clientReferenceId,
          rail: currency === 'KES' ? 'mpesa' : 'mtn_momo',
          amount: BigInt(Number(amount)) * (currency === 'KES' ? 100n : 1n),
          currency,
          status: statuses[failureReason?.failureCode ?? status] ?? (status === 'FAILED' ? 'failed' : 'pending'),
        })),
    }
  },

  async paystack({ random }) {
    const standIn = await startPaystackStandIn(habitsFor(random))
    const statuses = { success: 'paid', failed: 'rejected', reversed: 'returned' }
    const { fails, reversed } = paystackAccounts
    const own = () => [...standIn.transfers.values()].filter(({ reference }) => reference.startsWith('tr_'))
    return {
      ...hooksOf(standIn, 'nip'),
      config: { adapter: 'paystack', options: { secretKey: standIn.secretKey, baseUrl: standIn.url } },
      secret: standIn.secretKey,
      recipients: [...Array(6).fill('0000014579'), fails, reversed].map((number) => [
        'nip',
        { bank_code: '011', account_number: number },
        ![fails, reversed].includes(number),
      ]),
      faults: {
        outage: swap(standIn.habits, 'outage', 1),
        'credentials refused': swap(standIn, 'secretKey', 'sk_test_another'),
        'no float': swap(standIn, 'balanceKobo', 0),
      },
      records: () =>
        own().map(({ reference, amount, status, fee_charged: fee, recipient }) => ({
          transferId: reference.split('-')[0],
          rail: 'nip',
          amount: BigInt(amount),
          currency: 'NGN',
          status: statuses[status] ?? 'pending',
          fee: BigInt(fee) + (amount >= 10_000_00 ? 50_00n : 0n),
          willReturn: recipient.details.account_number === reversed,
        })),
    }
  },

  async 'sepa-files'({ folder }) {
    const [outbox, inbox] = ['outbox', 'inbox'].map((name) => join(folder, name))
    const bank = createBankStandIn({ outbox, inbox })
    await bank.work()
    const { rejected, closed } = bankAccounts
    const refusal = { level: 'block', reason: 'AC06' }
    return {
      work: bank.work,
      calm() {},
      stop() {},
      config: { adapter: 'sepaFiles', options: { outbox, inbox, debtor: bankDebtor, everySeconds: 0.5 } },
      recipients: [...Array(6).fill('DE89370400440532013000'), rejected, closed].map((iban) => [
        'sepa_credit',
        { iban },
        ![rejected, closed].includes(iban),
      ]),
      faults: {
        'account blocked': swap(bank, 'refusing', refusal),
        'no funds': swap(bank, 'refusing', { ...refusal, reason: 'AM04' }),
        'unreadable file': () => writeFileSync(join(inbox, 'torn.xml'), '<Document><BkTo'),
      },
      records: () =>
        bank.payments.map(({ endToEndId, euroCents, iban, status, reason }) => ({
          transferId: `tr_${endToEndId.slice(0, 32)}`,
          rail: 'sepa_credit',
          amount: euroCents,
          currency: 'EUR',
          status: status === 'accepted' ? 'pending' : reason && reason !== 'AC01' ? 'failed' : status,
          willReturn: iban === closed,
        })),
    }
  },
}
