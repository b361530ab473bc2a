import type { RecipientField } from '../rules.ts'
import type { Field, Reading } from './fields.ts'

const eitherOf = new Intl.ListFormat('en-GB', { type: 'disjunction' })

/** A field of digits, of one of the given lengths. Give `paddedTo` only where the banks themselves add zeros. */
export function digitsField(field: RecipientField, lengths: number[], { paddedTo = 0 } = {}): Field {
  const { label, example } = field
  return {
    ...field,
    read(digits): Reading {
      if (!/^\d+$/.test(digits)) return { problem: `${label} may hold only digits. Give one like ${example}.` }
      if (/^0+$/.test(digits)) return { problem: `${label} is all zeros, as a placeholder is. Give the real one.` }
      if (lengths.includes(digits.length)) return digits.padStart(paddedTo, '0')
      const remedy =
        digits.length < Math.min(...lengths)
          ? 'If a spreadsheet dropped its leading zeros, format the column as text and put them back.'
          : `Check it with the recipient, and give one like ${example}.`
      const expected = eitherOf.format(lengths.map(String))
      return { problem: `${label} must have ${expected} digits, and has ${digits.length}. ${remedy}` }
    },
  }
}
