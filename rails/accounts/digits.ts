import type { RecipientField } from '../rules.ts'
import type { Field, Reading } from './fields.ts'

const eitherOf = new Intl.ListFormat('en-GB', { type: 'disjunction' })

/** A field of digits, of one of the given lengths. Give `paddedTo` only where the banks themselves add zeros. */
export function digitsField<const Name extends string>(
  field: RecipientField<Name>,
  lengths: number[],
  { paddedTo = 0 } = {},
): Field<Name> {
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
      const expected = lengths.length > 5 ? `${lengths[0]} to ${lengths.at(-1)}` : eitherOf.format(lengths.map(String))
      return { problem: `${label} must have ${expected} digits, and has ${digits.length}. ${remedy}` }
    },
  }
}

export const lengthsBetween = (least: number, most: number): number[] =>
  Array.from({ length: most - least + 1 }, (_, index) => least + index)

export const accountNumberField = (
  example: string,
  lengths: number[],
  options?: { paddedTo: number },
): Field<'account_number'> =>
  digitsField(
    { name: 'account_number', label: 'Account number', example, headings: ['account no', 'bank account number'] },
    lengths,
    options,
  )
