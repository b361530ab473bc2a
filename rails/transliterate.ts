import anyAscii from 'any-ascii'
import type { Alphabet, RailRules } from './rules.ts'

type TextRules = Pick<RailRules, 'alphabet' | 'nameLengthMax' | 'referenceLengthMax'>

const plain = /^[A-Za-z0-9]+(?: [A-Za-z0-9]+)*$/
const breaks = /[\s\p{Cc}]+/gu
const emoji = /[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]/gu
/**
 * Invisible characters. Joiners are kept, as some scripts spell with them, unless they follow the space that replaced
 * an emoji.
 */
const invisible = /(?![\u200c\u200d])[\p{Default_Ignorable_Code_Point}\p{Cs}\p{Co}\p{Me}]|(?<= )\u200d/gu

const outside: Record<Exclude<Alphabet, 'unicode'>, RegExp> = {
  sepa: /[^A-Za-z0-9 /?:().,'+-]/g,
  faster_payments: /[^A-Za-z0-9 /?:().,'+#=!"%&*<>;@-]/g,
}

/** What stands in for a sign that a rail lacks. Any other becomes a space. */
const signsByStandIn = { '+': '&', '(at)': '@', '-': '_=~', '(': '<[{', ')': '>]}', '/': '\\|', "'": '"`', ',': ';' }
const standIns = new Map(
  Object.entries(signsByStandIn).flatMap(([standIn, signs]) => [...signs].map((sign) => [sign, standIn] as const)),
)

/** any-ascii gives the name of a symbol that has no spelling, as `:star:`. */
function inAscii(character: string): string {
  const ascii = anyAscii(character)
  return /^:\w+:$/.test(ascii) ? ' ' : ascii
}

function inAlphabet(alphabet: Alphabet, text: string): string {
  if (plain.test(text)) return text
  const visible = text.replace(emoji, ' ').replace(invisible, '').normalize('NFC')
  const spelled =
    alphabet === 'unicode'
      ? visible
      : visible.replace(/[^\0-~]/gu, inAscii).replace(outside[alphabet], (sign) => standIns.get(sign) ?? ' ')
  return spelled.replace(breaks, ' ').trim()
}

/**
 * Text as the rail can carry it: on one line, with no emoji, and in the rail's own characters. `Müller & Co` stays
 * so on M-Pesa, and is `Muller + Co` on SEPA. With `field`, it is also cut to that field's length.
 * Spelling it again changes nothing.
 */
export function spellFor(rules: TextRules, text: string, field?: 'name' | 'reference'): string {
  const spelled = inAlphabet(rules.alphabet, text)
  const lengthMax = field ? rules[`${field}LengthMax`] : Infinity
  return spelled.length <= lengthMax ? spelled : [...spelled].slice(0, lengthMax).join('').trimEnd()
}

/** A payout's name and reference as they go to the rail. */
export const textFor = (
  rules: TextRules,
  name: string,
  reference: string | null,
): { name: string; reference: string | null } => ({
  name: spellFor(rules, name, 'name'),
  reference: spellFor(rules, reference ?? '', 'reference') || null,
})
