import { type Address, getAddress, isAddress, type LocalAccount, parseUnits, zeroAddress } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import { z } from 'zod'

// No message here quotes its input: a secret pasted into the wrong setting must not reach a log.

const hexDigits = (text: string): string => text.replace(/^0x/i, '')
const hasOneCase = (digits: string): boolean => [digits.toLowerCase(), digits.toUpperCase()].includes(digits)

export const address = z
  .string({ error: ({ input }) => (input === undefined ? undefined : 'Give the address in quotes.') })
  .trim()
  .transform((text, context): Address => {
    const digits = hexDigits(text)
    if (!/^[\da-f]{40}$/i.test(digits)) return refuse(context, 'Give an address: 0x and 40 hex digits.')
    if (!hasOneCase(digits) && !isAddress(`0x${digits}`)) {
      return refuse(context, 'Its capitals do not match its checksum, so it is probably mistyped. Copy it again.')
    }
    return `0x${digits}` === zeroAddress ? refuse(context, 'It is the zero address.') : getAddress(`0x${digits}`)
  })

export const privateKey = z.string().transform((text, context): LocalAccount => {
  const digits = hexDigits(text)
  if (/^[\da-f]{40}$/i.test(digits)) return refuse(context, 'It is an address. Give the private key: 64 hex digits.')
  if (!/^[\da-f]{64}$/i.test(digits)) return refuse(context, 'Give a private key: 64 hex digits, with or without 0x.')
  try {
    return privateKeyToAccount(`0x${digits}`)
  } catch {
    return refuse(context, 'It is outside the range of valid private keys.')
  }
})

/** In millionths. A comma is refused, because it means thousands to some and decimals to others. */
export const usdcAmount = z
  .string()
  .trim()
  .regex(/^\d{1,15}(\.\d{1,6})?$/, 'Give USDC as digits with no commas, and up to six decimals after a point.')
  .transform((text) => parseUnits(text, 6))

const euroRule = 'Give euros as digits with no commas, and up to two decimals after a point.'

/** Takes euros, with or without quotes. */
export const euroCents = z
  .union([z.string(), z.number()], euroRule)
  .transform((euros) => String(euros).trim())
  .pipe(z.string().regex(/^\d{1,12}(\.\d{1,2})?$/, euroRule))
  .transform((text) => parseUnits(text, 2))

export const between = (min: number, max: number, unit = 'a number'): z.ZodNumber => {
  const message = `Give ${unit} from ${min} to ${max}.`
  const error = ({ input }: { input?: unknown }): string =>
    typeof input === 'string' ? `${message} Leave out the quotes.` : message
  return z.number({ error }).min(min, message).max(max, message)
}

export const wholeBetween = (min: number, max: number): z.ZodNumber =>
  between(min, max, 'a whole number').refine(Number.isInteger, 'Give a whole number.')

/** An object that is kept as it is, because an adapter may be an instance with private state. */
export const hasMethods = (value: unknown, methods: string[]): boolean =>
  methods.every((method) => typeof Object(value)[method] === 'function')

function refuse(context: z.RefinementCtx, message: string): never {
  context.addIssue(message)
  return z.NEVER
}
