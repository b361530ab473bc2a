import type { RecipientField } from '../rules.ts'
import type { Field, Reading } from './fields.ts'

/** A field as the configuration describes it. */
export interface PatternField extends RecipientField {
  /** The whole value must match it. */
  pattern?: RegExp | string
  /** Gives what is wrong with a value that matches the pattern, or nothing. */
  check?(value: string): unknown
}

const invisible = /\p{Default_Ignorable_Code_Point}/gu

/**
 * Digits are read without the spaces and dashes that people group them by, and an address in small letters. Anything
 * else may be a key in which a dot or a capital matters, so it is tried as it was typed before it is tried as a code.
 */
function spellingsOf(compact: string, typed: string): string[] {
  const text = typed.normalize('NFKC').replace(invisible, '').trim().replace(/^'/, '')
  if (/^\+?\d+$/.test(compact)) return [compact, text]
  if (text.includes('@')) return [text.toLowerCase(), text]
  return [...(/\s/.test(text) ? [compact, text] : [text, compact]), text.toLowerCase()]
}

export function patternField({ pattern, check, ...field }: PatternField): Field {
  const { label, example } = field
  const given = pattern === undefined ? undefined : new RegExp(pattern)
  const whole = given && new RegExp(`^(?:${given.source})$`, given.flags.replace(/[gmy]/g, ''))

  function faultOf(value: string): string | undefined {
    try {
      const fault = check?.(value)
      if (fault instanceof Promise) return 'Its check gives a promise, and must be synchronous.'
      return fault ? String(fault) : undefined
    } catch {
      // What it threw may quote the value.
      return `${label} could not be checked. Give one like ${example}.`
    }
  }

  function misshapen(compact: string): Reading {
    const lostZeros = /^\d+$/.test(compact) && whole?.test(compact.padStart(example.length, '0'))
    const remedy = lostZeros
      ? 'If a spreadsheet dropped its leading zeros, format the column as text and put them back.'
      : `Give one like ${example}.`
    return { problem: `${label} is not in the form that this rail takes. ${remedy}` }
  }

  return {
    ...field,
    read(compact, typed): Reading {
      const fitting = spellingsOf(compact, typed).filter((value) => whole?.test(value) ?? true)
      if (fitting[0] === undefined) return misshapen(compact)
      return fitting.find((value) => !faultOf(value)) ?? { problem: faultOf(fitting[0]) as string }
    },
  }
}
