import { isCurrency, type Money, money, parseMoney } from '../../ledger/money.ts'
import type { XmlElement } from '../formats/xml.ts'
import { UnreadableFile } from './document.ts'

/** An amount as a bank states it: in any currency, and with up to five decimals. */
export interface BankAmount {
  /** A decimal with no needless zeros: `8.85`, `0.05`, `400`. Only a balance can be negative. */
  value: string
  currency: string
}

export function readAmount({ name, text, attributes }: XmlElement): BankAmount {
  const [, whole, fraction = ''] = /^\+?(?=\.?\d)(\d{0,18})(?:\.(\d{0,18}))?$/.exec(text) ?? []
  const currency = attributes.Ccy ?? ''
  if (whole === undefined || !/^[A-Z]{3}$/.test(currency)) {
    throw new UnreadableFile(`An ${name} is not an unsigned decimal with a currency.`)
  }
  const decimals = fraction.replace(/0+$/, '')
  return { value: `${BigInt(whole)}${decimals && `.${decimals}`}`, currency }
}

/** `undefined` for a currency that the ledger does not know, or a fraction of its minor unit: nothing is rounded. */
export function bankAmountAsMoney({ value, currency }: BankAmount): Money | undefined {
  if (!isCurrency(currency)) return undefined
  const size = parseMoney(value.replace('-', ''), currency)
  return size && value.startsWith('-') ? money(-size.amount, size.currency) : size
}
