import type { RecipientAccount } from '../rail.ts'
import type { AccountCheck, RailRules, RecipientField } from '../rules.ts'

/** A field's canonical value, or what is wrong with it. A problem never quotes the value. */
export type Reading = string | { problem: string }

export interface Field extends RecipientField {
  /** Is given the text in upper case, without separators. */
  read(compact: string): Reading
}

type Problem = { field: string; message: string }

interface AccountFormat {
  fields: Field[]
  country: string | ((account: RecipientAccount) => string)
  /** The default is the first field. */
  bankOf?(account: RecipientAccount): string
  /** A check across fields, made once each is well formed. */
  verify?(account: RecipientAccount): Problem | undefined
}

const plain = /^\+?[0-9A-Z]+$/
/** Spaces, the direction marks that a phone's contacts add, and the apostrophe that makes a spreadsheet cell text. */
const blanks = /[\s\p{Default_Ignorable_Code_Point}'‘’"]/gu
const separators = /[\p{Dash}.:/()[\]]/gu
const exponent = /^\+?\d+([.,]\d+)?E\+?\d+$/
/**
 * Finds a number that a spreadsheet has reformatted. Dropping the dot from `1234567.0` would give another valid
 * account.
 */
const zeroDecimals = /^\+?\d+[.,]00?$/

const retype = 'Format the column as text and enter it again from its source.'

function readField({ label, example, read }: Field, typed: string): Reading {
  const text = plain.test(typed) ? typed : typed.normalize('NFKC').replace(blanks, '').toUpperCase()
  if (text === '') return { problem: `${label} is missing. Give one like ${example}.` }
  if (exponent.test(text)) {
    return { problem: `${label} is in scientific notation: a spreadsheet rounded it and lost digits. ${retype}` }
  }
  if (zeroDecimals.test(text)) {
    return { problem: `${label} ends in decimals: a spreadsheet took it for a quantity. ${retype}` }
  }
  return read(text.replace(separators, ''))
}

/** The part of a rail's rules that describes and checks its accounts. */
export function accountRules(format: AccountFormat): Pick<RailRules, 'recipientFields' | 'checkAccount' | 'bankOf'> {
  const { fields, country, verify } = format
  const names = fields.map(({ name }) => name)
  const foreign = `This rail does not use this field. Remove it and give ${names.join(' and ')}, or choose another rail.`
  return {
    recipientFields: fields.map(({ name, label, example }) => ({ name, label, example })),
    bankOf: format.bankOf ?? ((account): string => account[names[0] as string] ?? ''),
    checkAccount(typed): AccountCheck {
      const account: Record<string, string> = {}
      const problems: Problem[] = []
      for (const field of fields) {
        const reading = readField(field, typed[field.name] ?? '')
        if (typeof reading === 'string') account[field.name] = reading
        else problems.push({ field: field.name, message: reading.problem })
      }
      // A payroll file for several rails has every rail's columns, so a blank one is no mistake.
      for (const field of Object.keys(typed)) {
        if (!names.includes(field) && typed[field]?.trim()) problems.push({ field, message: foreign })
      }
      const mismatch = problems.length === 0 ? verify?.(account) : undefined
      if (mismatch) problems.push(mismatch)
      if (problems.length > 0) return { ok: false, problems }
      return { ok: true, account, country: typeof country === 'string' ? country : country(account) }
    },
  }
}
