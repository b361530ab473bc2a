import anyAscii from 'any-ascii'
import type { RailRules } from './rules.ts'

const printableAscii = /^[ -~]*$/

/** A name or reference as the rail can carry it: `Müller` stays `Müller` on M-Pesa, and is `Muller` on SEPA. */
export function spellFor({ asciiOnly }: Pick<RailRules, 'asciiOnly'>, text: string): string {
  return asciiOnly && !printableAscii.test(text) ? anyAscii(text) : text
}
