import { accountNumberField } from './digits.ts'
import { accountRules, type Field } from './fields.ts'

/** A wallet's account is its holder's mobile number, without the leading zero. */
const mobile = /^(?:\+?234)?0?([789](?:0[1-9]|1\d)\d{7})$/

/** Paystack's names for Nigeria's larger banks. An account's check digit would refuse a wrong code. */
const codesByName = {
  'access-bank': '044',
  'access-bank-diamond': '063',
  'alat-by-wema': '035A',
  'citibank-nigeria': '023',
  'ecobank-nigeria': '050',
  'fidelity-bank': '070',
  'first-bank-of-nigeria': '011',
  'first-city-monument-bank': '214',
  'guaranty-trust-bank': '058',
  'jaiz-bank': '301',
  'keystone-bank': '082',
  'kuda-bank': '50211',
  'polaris-bank': '076',
  'providus-bank': '101',
  'stanbic-ibtc-bank': '221',
  'standard-chartered-bank': '068',
  'sterling-bank': '232',
  'suntrust-bank': '100',
  'union-bank-of-nigeria': '032',
  'united-bank-for-africa': '033',
  'unity-bank': '215',
  'wema-bank': '035',
  'zenith-bank': '057',
}

/** The central bank's 3 or 5 digits, NIP's 6, or a provider's variant with letters: `035A`, `MFB50094`. */
const bankCode: Field<'bank_code'> = {
  name: 'bank_code',
  label: 'Bank code',
  example: '011',
  headings: ['bank code or slug'],
  codesByName,
  read(code) {
    if (/^(?:\d{3}[A-Z]?|[A-Z]{0,3}\d{5}|\d{6})$/.test(code) && /[1-9]/.test(code)) return code
    const zeros = /^(?:\d{1,2}|\d{4})$/.test(code)
      ? ' If a spreadsheet dropped its leading zeros, format the column as text and put them back.'
      : ''
    return { problem: `Bank code must be a bank's 3, 5 or 6 digits, like 011, 50211 or 999992.${zeros}` }
  },
}

const tenDigits = accountNumberField('0000014579', [10])
const accountNumber: typeof tenDigits = {
  ...tenDigits,
  read: (digits, typed) => mobile.exec(digits)?.[1] ?? tenDigits.read(digits, typed),
}

/**
 * The six digits that the account's check digit is made from, if it has one and the code gives them.
 * NIP's own six-digit codes are another numbering, and give nothing.
 */
function nubanPrefix(code: string, account: string): string | undefined {
  const bank = /^(\d{3})[A-Z]?$/.exec(code)?.[1]
  // Only the deposit banks, below 300, are sure not to number accounts by phone.
  if (mobile.test(account) && !(bank && bank < '300')) return undefined
  if (bank) return `000${bank}`
  const other = /^(?:9(?=5))?([1-9]\d{4})$/.exec(code)?.[1]
  return other && `9${other}`
}

const weights = [3, 7, 3]

function checkDigit(digits: string): number {
  const sum = [...digits].reduce((total, digit, index) => total + Number(digit) * (weights[index % 3] ?? 0), 0)
  return (10 - (sum % 10)) % 10
}

const badCheckDigit = {
  field: 'account_number',
  message:
    'Account number fails its check digit for this bank, so it or the bank code is mistyped. Check both with the recipient.',
}

export const nigerianAccounts = accountRules({
  country: 'NG',
  fields: [bankCode, accountNumber],
  verify({ bank_code = '', account_number = '' }) {
    const prefix = nubanPrefix(bank_code, account_number)
    const fits = !prefix || checkDigit(prefix + account_number.slice(0, 9)) === Number(account_number[9])
    return fits ? undefined : badCheckDigit
  },
})
