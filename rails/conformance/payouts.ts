import { randomBytes } from 'node:crypto'
import { money } from '../../ledger/money.ts'
import type { SenderDetails } from '../details.ts'
import type { Payout } from '../rail.ts'
import type { RailRules } from '../rules.ts'

/** Changes a valid payout into one that the provider's sandbox treats in a certain way. It must keep the key. */
export type PayoutBuilder = (payout: Payout) => Payout

/** A check that needs a missing builder is skipped. */
export interface PayoutBuilders {
  paid: PayoutBuilder
  rejected?: PayoutBuilder | undefined
  /** Is closed unpaid, for a cause that may pass. */
  failed?: PayoutBuilder | undefined
  /** Stays pending for longer than the suite runs. */
  pending?: PayoutBuilder | undefined
  /** Is paid, but the answer to its first submit never arrives. */
  replyLost?: PayoutBuilder | undefined
}

/** Nobody real. It has a company's numbers too, for an adapter that requires them of every sender. */
const sender: Required<SenderDetails> = {
  name: 'Lena Vogt',
  type: 'person',
  country: 'DE',
  address: { line: 'Lindenweg 12', city: 'Leipzig', postalCode: '04109', country: 'DE' },
  document: { type: 'passport', number: 'C01X00T47' },
  nationality: 'DE',
  birthDate: '1988-04-12',
  birthPlace: 'Erfurt, DE',
  phone: '+4915112345678',
  registrationNumber: 'HRB 12345',
  lei: '0000000000TESTONLY29',
}

const named =
  (name: string): PayoutBuilder =>
  (payout) => ({ ...payout, recipient: { ...payout.recipient, name } })

/** Builders for a rail that obeys the sandbox's test names. */
export const testNamePayouts = (rules: RailRules): PayoutBuilders => ({
  // A rail that takes days pays this name at once, and its return comes long after the suite has ended.
  paid: named(rules.instant ? 'Amina Otieno' : 'Test Returned'),
  rejected: named('Test Rejected'),
  failed: named('Test Fails Once'),
  pending: named('Test Pending'),
  replyLost: named('Test Reply Lost'),
})

/**
 * The least that the rail pays, to its example account, under a key that nobody has used. It has every detail
 * that an adapter can require.
 */
export function freshPayout(rules: RailRules): Payout {
  const example = rules.checkAccount(
    Object.fromEntries(rules.recipientFields.map((field) => [field.name, field.example])),
  )
  if (!example.ok) throw new Error(`The example account of ${rules.name} fails the rail's own check.`)
  const transferId = `tr_${randomBytes(16).toString('hex')}`
  return {
    key: `${transferId}:payout`,
    transferId,
    attempt: 1,
    amount: money(rules.amountMin, rules.currency),
    price: { send: money(200n, 'EUR'), fees: money(100n, 'EUR'), rate: '1' },
    sender,
    purpose: 'family_support',
    sourceOfFunds: 'salary',
    recipient: {
      name: 'Amina Otieno',
      account: example.account,
      address: {
        line: '7 Market Road',
        city: 'Newtown',
        postalCode: '10100',
        country: example.country,
      },
    },
    reference: 'Conformance',
  }
}
