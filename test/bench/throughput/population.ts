import { createHash } from 'node:crypto'
import { composeIBAN } from 'ibantools'

export const senderCount = 1_000
export const recipientCount = 50_000

export const partnerByRail = { mpesa: 'kenya', mtn_momo: 'uganda', sepa_instant: 'europe', faster_payments: 'uk' }

const digits = (number, length) => String(number).padStart(length, '0')

const accountOn = {
  mpesa: (number) => ({ phone: `+254712${digits(number, 6)}` }),
  mtn_momo: (number) => ({ phone: `+256772${digits(number, 6)}` }),
  sepa_instant: (number) => ({ iban: composeIBAN({ countryCode: 'DE', bban: `37040044${digits(number, 10)}` }) }),
  faster_payments: (number) => ({ sort_code: '040004', account_number: digits(number, 8) }),
}

/** An invented, pronounceable name: the same one for the same seed. */
function nameOf(seed) {
  const bytes = createHash('sha256').update(seed).digest()
  const syllable = (at) => 'bdfgjklmnprstvwz'[bytes[at] % 16] + 'aeiou'[bytes[at + 1] % 5]
  const word = (at, count) => Array.from({ length: count }, (_, index) => syllable(at + 2 * index)).join('')
  return [word(0, 3), word(8, 4)].map((each) => each[0].toUpperCase() + each.slice(1)).join(' ')
}

/** One transfer's fields for each recipient, as JSON without its braces, so that the load spends nothing on building them. */
export function orders() {
  const rails = Object.keys(partnerByRail)
  return Array.from({ length: recipientCount }, (_, number) => {
    const rail = rails[number % rails.length]
    const send = { amount: `${5 + (number % 20)}.${digits(number % 100, 2)}`, currency: 'EUR' }
    const recipient = { name: nameOf(`recipient ${number}`), ...accountOn[rail](number) }
    return JSON.stringify({ quote: { rail, send }, recipient, reference: `Payroll ${number}` }).slice(1, -1)
  })
}

export async function openSenders({ client }) {
  const numbers = Array.from({ length: senderCount }, (_, number) => number).values()
  const senders = []
  async function openInTurn() {
    for (const number of numbers)
      senders.push(await client.fundedAccount('1000000000.00', { name: nameOf(`sender ${number}`) }))
  }
  await Promise.all(Array.from({ length: 8 }, openInTurn))
  return senders
}
