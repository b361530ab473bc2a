import type { RecipientField } from '../rules.ts'
import type { Field, Reading } from './fields.ts'

const eitherOf = new Intl.ListFormat('en-GB', { type: 'disjunction' })

/** A field of digits, of one of the given lengths. A short one is never padded: that would guess at an account. */
export function digitsField(field: RecipientField, lengths: number[]): Field {
  const { label, example } = field
  return {
    ...field,
    read(digits): Reading {
      if (!/^\d+$/.test(digits)) return { problem: `${label} may hold only digits. Give one like ${example}.` }
      if (lengths.includes(digits.length)) return digits
      const remedy =
        digits.length < Math.min(...lengths)
          ? 'If a spreadsheet dropped its leading zeros, format the column as text and put them back.'
          : `Check it with the recipient, and give one like ${example}.`
      const expected = eitherOf.format(lengths.map(String))
      return { problem: `${label} must have ${expected} digits, and has ${digits.length}. ${remedy}` }
    },
  }
}

const weights = [3, 7, 3]

/** Whether the tenth digit of a Nigerian account number fits the first nine and the bank's code of 3 or 5 digits. */
export function isNuban(bankCode: string, accountNumber: string): boolean {
  const digits = (bankCode.length === 3 ? '000' : '9') + bankCode + accountNumber.slice(0, 9)
  const sum = [...digits].reduce((total, digit, index) => total + Number(digit) * (weights[index % 3] ?? 0), 0)
  return (10 - (sum % 10)) % 10 === Number(accountNumber[9])
}
