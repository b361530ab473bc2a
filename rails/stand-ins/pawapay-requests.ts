// What pawaPay's documents say that a payout and a remittance must hold. It refuses a field that it does not know.
import { z } from 'zod'

const wallet = z.strictObject({
  type: z.literal('MMO'),
  accountDetails: z.strictObject({ phoneNumber: z.string(), provider: z.string() }),
})

const payment = z.strictObject({
  amount: z.string().regex(/^(0|[1-9]\d*)(\.\d*[1-9])?$/),
  currency: z.string().length(3),
  recipient: wallet,
  customerMessage: z
    .string()
    .regex(/^[a-zA-Z0-9 ]{4,22}$/)
    .optional(),
})

export const payoutRequest = payment.extend({ payoutId: z.uuidv4(), clientReferenceId: z.string().optional() })

const text = z.string().max(64).regex(/\S/)
const decimal = z.string().regex(/^\d+(\.\d+)?$/)
/** Three letters, as everywhere else in the API and in two descriptions of its schema. One example of pawaPay's has two. */
const country = z.string().regex(/^[A-Z]{3}$/)
const oneOf = (words: string) => z.enum(words.split(/\s+/))
const person = z.strictObject({ firstName: text, lastName: text })

const transactionDetails = z.strictObject({
  transactionReference: text,
  originalAmount: decimal,
  originalCurrency: z.string().regex(/^[A-Z]{3}$/),
  buyFxRate: decimal,
  senderFees: decimal,
  purposeOfFunds: oneOf(`FAMILY_SUPPORT MEDICAL_EXPENSES TUITION_FEES EDUCATION_SUPPORT GIFT_AND_OTHER_DONATIONS
    HOME_IMPROVEMENT DEBT_SETTLEMENT REAL_ESTATE TAXES SALARY SAVINGS PERSONAL_TRANSFER OTHER`),
  sourceOfFunds: oneOf('SALARY SAVINGS LOTTERY LOAN BUSINESS_INCOME GIFT OTHER'),
})

const senderDetails = person.extend({
  nationality: country,
  phoneNumber: text,
  address: z.strictObject({ addressLine: text, postalCode: text, city: text, country }),
  identification: z.strictObject({
    type: oneOf('NATIONAL_ID PASSPORT DRIVING_LICENSE SOCIAL_SECURITY_ID RESIDENCE_PERMIT'),
    number: text,
  }),
  gender: oneOf('MALE FEMALE OTHER').optional(),
  dateOfBirth: z.iso.date().optional(),
  placeOfBirth: text.optional(),
  occupation: text.optional(),
  relationshipRecipient: text.optional(),
})

export const remittanceRequest = payment.extend({
  remittanceId: z.uuidv4(),
  recipient: wallet.extend({ recipientDetails: person }),
  sender: z.strictObject({ transactionDetails, senderDetails }),
})

export type PaymentRequest = z.infer<typeof payment>
export type PayoutRequest = z.infer<typeof payoutRequest>
export type RemittanceRequest = z.infer<typeof remittanceRequest>
