// What travels with a payment besides its amount: who sends it, why, and where the recipient lives.

export const purposes = [
  'salary',
  'family_support',
  'medical_expenses',
  'tuition_fees',
  'education_support',
  'gift_and_other_donations',
  'home_improvement',
  'debt_settlement',
  'real_estate',
  'taxes',
  'savings',
  'personal_transfer',
  'goods',
  'services',
  'other',
] as const
export type Purpose = (typeof purposes)[number]

export const sourcesOfFunds = ['salary', 'savings', 'lottery', 'loan', 'business_income', 'gift', 'other'] as const
export type SourceOfFunds = (typeof sourcesOfFunds)[number]

export const documentTypes = [
  'national_id',
  'passport',
  'driving_license',
  'social_security_id',
  'residence_permit',
] as const
export type DocumentType = (typeof documentTypes)[number]

export interface PostalAddress {
  line?: string
  city: string
  postalCode?: string
  /** Two letters, as in ISO 3166. */
  country: string
}

/** What an account may say of its holder besides a name, a country, a type and a birth date. */
export interface HolderDetails {
  address?: PostalAddress
  document?: { type: DocumentType; number: string }
  nationality?: string
  birthPlace?: string
  /** In E.164. */
  phone?: string
  registrationNumber?: string
  lei?: string
}

export interface SenderDetails extends HolderDetails {
  name: string
  type: 'person' | 'organization' | null
  country: string
  /** As `1990-01-31`. */
  birthDate?: string
}

/** A sender of no stated type is taken for a company if it has a company's number. */
export const senderTypeOf = ({
  type,
  registrationNumber,
  lei,
}: Pick<SenderDetails, 'type' | 'registrationNumber' | 'lei'>): 'person' | 'organization' =>
  type ?? (registrationNumber || lei ? 'organization' : 'person')

/** What an adapter can require, each by its path in a `Payout`. */
export const detailNames = [
  'sender.address',
  'sender.address.postalCode',
  'sender.document',
  'sender.nationality',
  'sender.birthDate',
  'sender.birthPlace',
  'sender.phone',
  'sender.registrationNumber',
  'sender.lei',
  'purpose',
  'sourceOfFunds',
  'recipient.address',
  'recipient.address.line',
  'recipient.address.postalCode',
] as const
export type Detail = (typeof detailNames)[number]

/** Details that only some payouts need: those that meet every condition which is given. */
export interface ConditionalDetails {
  details: readonly Detail[]
  senderType?: 'person' | 'organization'
  /** The countries of the recipient's account. */
  countries?: readonly string[]
}

export type Requirement = Detail | ConditionalDetails
