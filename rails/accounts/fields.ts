import type { RecipientAccount } from '../rail.ts'
import type { AccountCheck, RailRules, RecipientField } from '../rules.ts'

/** A field's canonical value, or what is wrong with it. A problem never quotes the value. */
export type Reading = string | { problem: string }

export interface Field<Name extends string = string> extends RecipientField<Name> {
  /** `compact` is the text in upper case, without separators. */
  read(compact: string, typed: string): Reading
}

type Problem = { field: string; message: string }

interface AccountFormat<Name extends string> {
  fields: Field<Name>[]
  optionalFields?: Field<Name>[]
  country: string | ((account: RecipientAccount) => string)
  /** The default is the last field. */
  numberField?: string
  /** The default is the first field. */
  bankOf?(account: RecipientAccount): string
  /** A check across fields, made once each is well formed. */
  verify?(account: RecipientAccount): Problem | undefined
}

/** The part of a rail's rules that describes and checks its accounts. */
export type AccountRules<Name extends string> = Pick<RailRules, 'country' | 'numberField' | 'checkAccount' | 'bankOf'> &
  Record<'recipientFields' | 'optionalFields', RecipientField<Name>[]>

const plain = /^\+?[0-9A-Z]+$/
/** Spaces, the direction marks that a phone's contacts add, and the apostrophe that makes a spreadsheet cell text. */
const blanks = /[\s\p{Default_Ignorable_Code_Point}'‘’"]/gu
const separators = /[\p{Dash}.:/()[\]]/gu
const exponent = /^\+?\d+([.,]\d+E\+?|E\+)\d+$/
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
  return read(text.replace(separators, ''), typed)
}

const described = <Name extends string>({ read: _, ...field }: Field<Name>): RecipientField<Name> => field

export function accountRules<Name extends string>(format: AccountFormat<Name>): AccountRules<Name> {
  const { fields, optionalFields = [], country, verify } = format
  const required: string[] = fields.map(({ name }) => name)
  const names = [...required, ...optionalFields.map(({ name }) => name)]
  const foreign = `This rail does not use this field. Remove it and give ${required.join(' and ')}, or choose another rail.`
  return {
    country: typeof country === 'string' ? country : null,
    recipientFields: fields.map(described),
    optionalFields: optionalFields.map(described),
    numberField: format.numberField ?? (required.at(-1) as string),
    bankOf: format.bankOf ?? ((account): string => account[required[0] as string] ?? ''),
    checkAccount(typed): AccountCheck {
      const problems: Problem[] = []
      function readAll(some: Field[]): RecipientAccount {
        const values: Record<string, string> = {}
        for (const field of some) {
          const reading = readField(field, typed[field.name] ?? '')
          if (typeof reading === 'string') values[field.name] = reading
          else problems.push({ field: field.name, message: reading.problem })
        }
        return values
      }
      const account = readAll(fields)
      const given = optionalFields.filter(({ name }) => typed[name]?.trim())
      const extras = given.length > 0 ? readAll(given) : undefined
      // A payroll file for several rails has every rail's columns, so a blank one is no mistake.
      for (const field of Object.keys(typed)) {
        if (!names.includes(field) && typed[field]?.trim()) problems.push({ field, message: foreign })
      }
      const mismatch = problems.length === 0 ? verify?.(account) : undefined
      if (mismatch) problems.push(mismatch)
      if (problems.length > 0) return { ok: false, problems }
      return {
        ok: true,
        account,
        ...(extras && { extras }),
        country: typeof country === 'string' ? country : country(account),
      }
    },
  }
}
