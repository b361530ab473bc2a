import { idDigits } from '../../platform/ids.ts'
import { mod97 } from '../../platform/mod97.ts'

// An ISO 11649 creditor reference: RF, two check digits, and the first 16 digits of the account's id.

const checkDigitsOf = (body: string): string => String(98 - mod97(`${body}RF00`)).padStart(2, '0')

export function depositReferenceOf(accountId: string): string {
  const body = idDigits(accountId).slice(0, 16).toUpperCase()
  return `RF${checkDigitsOf(body)}${body}`
}

/** The starts of the ids that a payer's text names, however it is spaced or cased, and with O for 0 or I for 1. */
export function accountPrefixesIn(text: string): string[] {
  const plain = text
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, '')
    .replaceAll('O', '0')
    .replace(/[IL]/g, '1')
  const found = [...plain.matchAll(/RF(\d\d)([0-9A-F]{16})/g)].flatMap(([, check, body = '']) =>
    check === checkDigitsOf(body) ? body.toLowerCase() : [],
  )
  return [...new Set(found)]
}
