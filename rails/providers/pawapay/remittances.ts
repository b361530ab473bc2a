// What a remittance says beyond a payout: who sends it, to whom, why, and at what price.
import { iso31661Alpha2ToAlpha3 } from 'iso-3166/1-a2-to-1-a3.js'
import { type Purpose, type Requirement, type SenderDetails, senderTypeOf } from '../../details.ts'
import type { Payout } from '../../rail.ts'
import { amountOf, paymentOf, payoutIdOf } from './payouts.ts'

export const remittanceRequirements: readonly Requirement[] = [
  'sender.address',
  'sender.address.postalCode',
  'sender.phone',
  'purpose',
  'sourceOfFunds',
  { senderType: 'person', details: ['sender.document', 'sender.nationality'] },
  { senderType: 'organization', details: ['sender.registrationNumber'] },
]

/** Every other purpose, and every source of funds and type of document, is pawaPay's own word in lower case. */
const purposesUnlisted: Purpose[] = ['goods', 'services']

/** ISO has no code for Kosovo, which goes by XK and XKX. */
const alpha3Of = (country: string): string => iso31661Alpha2ToAlpha3[country] ?? `${country}X`

const textLengthMax = 64

/** The length is counted in UTF-16, which is the stricter way, and no character is cut in half. */
const fitted = (text: string): string =>
  text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, textLengthMax)
    .replace(/\p{Cs}$/u, '')
    .trimEnd()

/** Splits at the last space that leaves a first name short enough. Both parts are required, so a single word is both. */
function splitName(name: string): { firstName: string; lastName: string } {
  const whole = name.trim() || 'NOTPROVIDED'
  const space = whole.lastIndexOf(' ', textLengthMax)
  const firstName = fitted(space > 0 ? whole.slice(0, space) : whole)
  return { firstName, lastName: fitted(whole.slice(firstName.length)) || firstName }
}

/** pawaPay has no form for a company, so one goes as a person whose national id is its registration number. */
function senderDetailsOf(sender: SenderDetails): object | undefined {
  const { name, address, phone, birthDate, birthPlace, registrationNumber } = sender
  const isCompany = senderTypeOf(sender) === 'organization'
  const nationality = sender.nationality ?? (isCompany ? sender.country : undefined)
  const registration = isCompany && registrationNumber && { type: 'national_id', number: registrationNumber }
  const document = sender.document ?? registration
  if (!address?.postalCode || !phone || !nationality || !document) return undefined
  return {
    ...splitName(name),
    nationality: alpha3Of(nationality),
    phoneNumber: phone.replace('+', ''),
    address: {
      addressLine: fitted(address.line || address.city),
      postalCode: fitted(address.postalCode),
      city: fitted(address.city),
      country: alpha3Of(address.country),
    },
    identification: { type: document.type.toUpperCase(), number: fitted(document.number) },
    ...(birthDate && { dateOfBirth: birthDate }),
    ...(birthPlace && { placeOfBirth: fitted(birthPlace) }),
  }
}

/** Gives `undefined` for a payout that lacks a required detail, as one that was accepted for the other API may. */
export function senderOf({ transferId, sender, price, purpose, sourceOfFunds }: Payout): object | undefined {
  const senderDetails = senderDetailsOf(sender)
  if (!senderDetails || !purpose || !sourceOfFunds) return undefined
  const transactionDetails = {
    transactionReference: transferId,
    originalAmount: amountOf(price.send),
    originalCurrency: price.send.currency,
    buyFxRate: price.rate,
    senderFees: amountOf(price.fees),
    purposeOfFunds: purposesUnlisted.includes(purpose) ? 'OTHER' : purpose.toUpperCase(),
    sourceOfFunds: sourceOfFunds.toUpperCase(),
  }
  return { transactionDetails, senderDetails }
}

export function remittanceFor(payout: Payout, provider: string): object {
  const payment = paymentOf(payout, provider)
  return {
    remittanceId: payoutIdOf(payout.key),
    ...payment,
    recipient: { ...payment.recipient, recipientDetails: splitName(payout.recipient.name) },
    sender: senderOf(payout),
  }
}
