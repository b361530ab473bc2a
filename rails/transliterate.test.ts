import fc from 'fast-check'
import { expect, test } from 'vitest'
import { spellFor } from './index.ts'
import { railRules } from './rules/all.ts'
import { textFor } from './transliterate.ts'

test.each([
  ['sepa_credit', 'Müller & Söhne_GmbH', 'Muller + Sohne-GmbH'],
  ['sepa_credit', 'Invoice #12 <paid> a@b.de', 'Invoice 12 (paid) a(at)b.de'],
  ['sepa_credit', 'Rent\r\nMarch\t2027\u2028', 'Rent March 2027'],
  ['sepa_credit', 'Happy 🎂 day 👩🏾‍🚀 🇰🇪 1️⃣', 'Happy day 1'],
  ['sepa_credit', 'O’Brien – €5', "O'Brien - EUR5"],
  ['sepa_credit', 'Mu\u0308l\u00adler', 'Muller'],
  ['faster_payments', 'M&S #12_a', 'M&S #12-a'],
  ['mpesa', 'Wanjirũ &\nSons 👩🏾‍🚀', 'Wanjirũ & Sons'],
])('%s carries %j as %j', (rail, typed, sent) => {
  expect(spellFor(railRules[rail], typed)).toBe(sent)
})

test('a name is cut once it has been spelled, which lengthens it', () => {
  expect(textFor(railRules.sepa_credit, 'щ'.repeat(20), '🎂')).toEqual({
    name: 'shch'.repeat(20).slice(0, 70),
    reference: null,
  })
})

const sepaSet = /^[A-Za-z0-9 /?:().,'+-]*$/
const sets = { faster_payments: /^[ -Z a-z]*$/, unicode: /^\P{Cc}*$/u, sepa: sepaSet }
/** One rail for each alphabet and pair of lengths. */
const unlike = new Map(
  Object.values(railRules)
    .toReversed()
    .map((rules) => [`${[rules.alphabet, rules.nameLengthMax, rules.referenceLengthMax]}`, rules.name]),
)

test.each([...unlike.values()])('any text fits %s, and is the same when spelled again', (rail) => {
  const rules = railRules[rail]
  const text = fc.constantFrom('binary', 'grapheme', 'binary-ascii').chain((unit) => fc.string({ unit, size: 'large' }))
  fc.assert(
    fc.property(text, fc.constantFrom('name', 'reference'), (typed, field) => {
      const sent = spellFor(rules, typed, field)
      expect(sent).toMatch(sets[rules.alphabet])
      expect([...sent].length).toBeLessThanOrEqual(rules[`${field}LengthMax`])
      expect(spellFor(rules, sent, field)).toBe(sent)
    }),
    { seed: 1, numRuns: 200 },
  )
})
