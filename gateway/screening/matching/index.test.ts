import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { indexOf, indexOfLists } from '../../../test/support/name-index.ts'
import { isComparable, type ListEntry, type Query, threshold } from './index.ts'

const entry = (id: string, name: string, more: Partial<ListEntry> = {}): ListEntry => ({
  id,
  type: 'person',
  names: [{ name, kind: 'primary' }],
  birthDates: [],
  programs: [],
  ...more,
})
const hits = (listed: string, name: string, more: Partial<ListEntry> = {}) =>
  indexOf([entry('1', listed, more)]).search({ name }).length === 1

describe('a listed person', () => {
  const listed = 'VORSHAKOV, Yefrem Platonovich'

  test.each([
    ['in another order', 'Platonovich Vorshakov Yefrem'],
    ['without the middle name', 'Yefrem Vorshakov'],
    ['with an extra name', 'Yefrem Platonovich Vorshakov Delmont'],
    ['with an initial', 'Yefrem P. Vorshakov'],
    ['with accents', 'Yéfrêm Vórshäkov'],
    ['in German spelling', 'Jefrem Worschakow'],
    ['in French spelling', 'Iefrem Vorchakoff'],
    ['in Cyrillic', 'Ефрем Воршаков'],
    ['with a title', 'Dr. Yefrem Vorshakov'],
    ['by title and surname', 'General Vorshakov'],
    ['with a typo and no middle name', 'Yefrem Vorshakpv'],
    ['run together', 'YEFREMPLATONOVICHVORSHAKOV'],
    ['run together without the middle name', 'YefremVorshakov'],
    ['split apart', 'Yefrem Vor Shakov'],
    ['with digits for letters', 'Y3frem V0rsh4kov'],
    ['with Cyrillic look-alikes', 'Y\u0435fr\u0435m V\u043er\u0455h\u0430k\u043ev'],
    ['with Greek look-alikes', '\u03a5\u0395FR\u0395\u039c V\u039fRS\u0397\u0391\u039a\u039fV'],
    ['with Latin look-alikes in Cyrillic', 'Ефpем Bopшаков'],
    ['with zero-width characters', 'Yef\u200brem Vor\u200dsha\u00adko\u2060v'],
    ['with a zero-width space for a space', 'Yefrem\u200bVorshakov'],
    ['in full-width letters', 'Ｙｅｆｒｅｍ　Ｖｏｒｓｈａｋｏｖ'],
    ['in mathematical letters, with an emoji', '𝐘𝐞𝐟𝐫𝐞𝐦 🙂 𝐕𝐨𝐫𝐬𝐡𝐚𝐤𝐨𝐯'],
  ])('is found %s', (_, name) => {
    expect(hits(listed, name)).toBe(true)
  })

  test.each([
    ['the first name alone', 'Yefrem'],
    ['the surname alone', 'Vorshakov'],
    ['another surname', 'Yefrem Delmont'],
    ['another first name', 'Ludmila Vorshakov'],
    ['another middle name', 'Yefrem Kuzmich Vorshakov'],
    ['another initial', 'Yefrem K. Vorshakov'],
    ['the given names without the surname', 'Yefrem Platonovich'],
    ['a title and the first name', 'Mr Yefrem'],
  ])('is not found by %s', (_, name) => {
    expect(hits(listed, name)).toBe(false)
  })

  test.each(['Abdulwadud Zarqouni', 'Abdel Wadoud el-Zarkuni'])(
    'with a compound Arabic name is found as %s',
    (name) => {
      expect(hits("AL-ZARQUNI, 'Abd al-Wadud", name)).toBe(true)
    },
  )
})

test.each([
  ['Brelvax Instruments LLC', true],
  ['Brelvax Instruments', true],
  ['BRELVAX INSTRUMENTS O.O.O.', true],
  ['Brelvax Instr. Ltd', true],
  ['Общество с ограниченной ответственностью Брелвакс Инструментс', true],
  ['Quorrin Instruments LLC', false],
  ['Brelvax Bakeries LLC', false],
  ['Limited Liability Company', false],
])('a company is known by its name and not its legal form: %s, %s', (name, isHit) => {
  expect(hits('LIMITED LIABILITY COMPANY BRELVAX INSTRUMENTS', name, { type: 'organization' })).toBe(isHit)
})

test.each([
  ['BRELVAX TRDG & SHPG COMP', true],
  ['Brelvax Trad. and Ship. Co', true],
  ['BRLVX TRADING AND SHIPPING', true],
  ['BRELVAX TRADING AND SHIPPING COMPAN', true],
  ['Brelvax Trading and Shipping, Port Said branch', true],
  ['Brelvax TRNG and SHPG', true],
  ['Brelvax Travel and Shipping', false],
  ['Quorrin TRDG & SHPG COMP', false],
])('a company is known as a bank form shortens it: %s, %s', (name, isHit) => {
  expect(hits('BRELVAX TRADING AND SHIPPING COMPANY LIMITED', name, { type: 'organization' })).toBe(isHit)
})

test.each([
  ['BRELVAX HOLDING', 'BRELVAX HLDG', true],
  ['PJSC BRELVAX', 'Brelvax Moscow branch', true],
  ['PJSC BRELVAX', 'Brelvax Bakeries Ltd Moscow branch', false],
  ['JOINT STOCK COMPANY QUORRIN SHIPBUILDING AND REPAIR WORKS', 'JOINT STOCK COMPANY QUORRIN SHIPBUI', true],
])('%s, screened as %s: %s', (listed, name, isHit) => {
  expect(hits(listed, name, { type: 'organization' })).toBe(isHit)
})

test('a legal form alone does not match an acronym that it resembles', () => {
  expect(hits('GMBX', 'GmbH', { type: 'organization' })).toBe(false)
})

test('a word that is wholly look-alike letters is read by its looks', () => {
  expect(hits('POXCHAP', '\u0420\u041e\u0425\u0421\u041d\u0410\u0420')).toBe(true)
})

test("of the sandbox's test names, only the sanctioned one hits", () => {
  const names = ['Sanctioned', 'Rejected', 'Reply Lost', 'Pending', 'Returned', 'User'].map((word) => `Test ${word}`)
  for (const listed of ['Test Sanctioned', 'SANCTIONED, Test']) {
    expect(names.filter((name) => hits(listed, name))).toEqual(['Test Sanctioned'])
  }
})

describe('where many entries share a name', () => {
  const crowd = Array.from({ length: 300 }, (_, at) => entry(`c${at}`, `TALBERO ${1000 + at}, Ondrel`))
  const index = indexOf([
    ...crowd,
    ...['Hesper', 'Tavish'].map((given) => entry(given, `TALBEIRO, ${given}`)),
    entry('common', 'TALBERO QUISPAN, Ondrel', { birthDates: ['1970-03-04'] }),
    entry('exact', 'TALBERO, Ondrel', { birthDates: ['1950'], countries: ['SY'] }),
    entry('weak', 'ZUMWIL, Hesper', { names: ['ONDREL', 'THE HERON'].map((name) => ({ name, kind: 'weak' })) }),
  ])
  const ids = (query: Query) => index.search(query).map((match) => match.entryId)

  test('the common words find only an entry that has no others', () => {
    expect(ids({ name: 'Ondrel Talbero' })).toEqual(['exact'])
  })

  test('the same birth date makes up for common words, and a different one clears', () => {
    expect(ids({ name: 'Ondrel Talbero', birthDate: '1970-03-04' })).toEqual(['common'])
    expect(ids({ name: 'Ondrel Talbero', birthDate: '1999-01-01' })).toEqual([])
  })

  test('a common name that is respelled hits only where the entry has ties, or if the birth date fits', () => {
    const name = 'Ondrel Talbeiro'
    expect([undefined, 'SY', 'KE'].map((country) => ids({ name, country }))).toEqual([['exact'], ['exact'], []])
    expect(ids({ name, country: 'KE', birthDate: '1951-01-01' })).toEqual(['exact'])
  })

  test('a common name as it is listed hits in any country', () => {
    expect(ids({ name: 'Ondrel Talbero', country: 'KE' })).toEqual(['exact'])
  })

  test('a weak alias hits only if it is distinctive and closely spelled', () => {
    expect(ids({ name: 'The Heron' })).toEqual(['weak'])
    expect(ids({ name: 'Ondrel' })).toEqual([])
    expect(ids({ name: 'The Herok' })).toEqual([])
    expect(hits('THE HERON', 'The Herok')).toBe(true)
  })
})

test('matches come best first, one for each entry, under the name that matched best', () => {
  const names = ['DELMONT, Ysolde Karin', 'DELMONT, Ysolde'].map((name) => ({ name, kind: 'alias' as const }))
  const index = indexOf([entry('near', 'DELMONTE, Ysolde'), entry('same', '', { names })])
  expect(index.search({ name: 'Ysolde Delmont' })).toMatchObject([
    { entryId: 'same', name: 'DELMONT, Ysolde', score: 1 },
    { entryId: 'near' },
  ])
})

test('a type orders equal matches and never removes one', () => {
  const index = indexOf([entry('person', 'Ysolde Delmont'), entry('firm', 'Ysolde Delmont', { type: 'organization' })])
  const ids = (type: Query['type']) => index.search({ name: 'Ysolde Delmont', type }).map((match) => match.entryId)
  expect(ids('person')).toEqual(['person', 'firm'])
  expect(ids('organization')).toEqual(['firm', 'person'])
})

test('a party on several lists is as rare as on one, and matches on each', () => {
  const entries = [entry('1', 'VORSHAKOV, Yefrem Platonovich')]
  const query = { name: 'Yefrem Vorshakov' }
  const [alone] = indexOf(entries).search(query)
  const lists = { ofac: entries, un: structuredClone(entries) }
  expect(indexOfLists(lists).search(query)).toEqual([alone, { ...alone, list: 'un' }])
})

test('an empty list matches nobody', () => {
  expect(indexOf([]).search({ name: 'Ysolde Delmont' })).toEqual([])
})

test.each([
  "Zoë O'Dálaigh-Ñúñez",
  'Nguyễn Thị Ánh',
  'Kaʻimi Oʻrinov',
  'Ефрем Воршаков',
  'Олексiй Ткач',
  'Ｙｅｆｒｅｍ',
  '7 Oaks Ltd',
])('%s is comparable', (name) => {
  expect(isComparable(name)).toBe(true)
})

test.each([
  ['Arabic', 'طارق المنصوري'],
  ['partly Chinese', 'Ysolde 赵'],
  ['partly Cherokee look-alikes', 'Ysolde \u13a0elmont'],
  ['mixed in a way that look-alikes do not explain', 'Ysolde Dэlmont'],
  ['shown backwards', '\u202etnomleD edlosY'],
  ['damaged in decoding', 'Ys\ufffdlde Delmont'],
  ['empty', ''],
  ['only punctuation', ' .-- '],
  ['only digits', '12345'],
  ['only invisible', '\u200b\u3164'],
  ['only emoji', '🙂'],
  ['padded past the words that are read', `${'a '.repeat(30)}Ysolde Delmont`],
])('a name that is %s is not comparable', (_, name) => {
  expect(isComparable(name)).toBe(false)
})

describe('for any names', () => {
  const seeded = { seed: 1, numRuns: 300 }
  const words = fc.array(fc.stringMatching(/^[a-z]{5,10}$/), { minLength: 2, maxLength: 5 })

  test('a listed name is found in any order', () => {
    const shuffled = words.chain((all) =>
      fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })),
    )
    fc.assert(
      fc.property(shuffled, ([listed, given]) => {
        expect(hits(listed.join(' '), given.join(' '))).toBe(true)
      }),
      seeded,
    )
  })

  test('a listed name is found with any one character replaced', () => {
    const property = fc.property(words, fc.nat(), fc.stringMatching(/^[a-z ]?$/), (all, place, letter) => {
      const listed = all.join(' ')
      expect(hits(listed, [...listed].with(place % listed.length, letter).join(''))).toBe(true)
    })
    fc.assert(property, seeded)
  })

  test('any comparable text finds itself, within the bounds of a score, and a search leaves nothing behind', () => {
    const text = fc.oneof(fc.string({ maxLength: 200, size: 'max' }), fc.string({ unit: 'binary' }))
    const property = fc.property(text, text, (name, other) => {
      const index = indexOf([entry('1', name), entry('2', other)])
      const matches = index.search({ name })
      index.search({ name: other })
      expect(index.search({ name })).toEqual(matches)
      expect(matches.every(({ score }) => score >= threshold && score <= 1)).toBe(true)
      if (isComparable(name)) expect(matches).toContainEqual({ list: 'ofac', entryId: '1', name, score: 1 })
    })
    fc.assert(property, seeded)
  })
})
