import { beforeAll, describe, expect, test } from 'vitest'
import { isComparable } from '../../gateway/screening/matching/index.ts'
import { readOfacList } from '../../gateway/screening/ofac/read-list.ts'
import { indexOf, type NameIndex } from '../support/name-index.ts'
import {
  finds,
  foundAfterReordering,
  foundAfterTypo,
  foundWithoutMiddlePart,
  hitRate,
  ownNamesFound,
  pairQuality,
  type Share,
  shareOf,
} from './screening-accuracy.ts'
import { type ReferenceData, readReferenceData } from './screening-data.ts'
import { payroll } from './screening-payroll.ts'
import { rewrites, rewritten } from './screening-rewrites.ts'
import { scriptRecall } from './screening-scripts.ts'
import { spoken } from './screening-variants.ts'

const dir = process.env.REFERENCE_DATA ?? ''
if (!dir) console.warn('Skipped the tests of screening accuracy: set REFERENCE_DATA to the folder of public data.')

const rate = ({ count, of }: Share) => count / of

test('a script is comparable exactly when nine in ten of its names find their Latin spelling', () => {
  for (const result of scriptRecall([])) expect(isComparable(result.example), result.script).toBe(rate(result) >= 0.9)
})

describe.skipIf(!dir)('screening against the public data in REFERENCE_DATA', () => {
  let data: ReferenceData
  let index: NameIndex
  beforeAll(async () => {
    data = await readReferenceData(dir)
    index = indexOf(data.entries)
  })
  const primaryName = (id: string) => data.entries.find((entry) => entry.id === id)?.names[0]?.name ?? ''

  test('both editions of the list load whole', async () => {
    expect(data.entries).toHaveLength(13_821)
    const older = await readOfacList(`${dir}/ofac/2021-07`)
    expect(older.entries).toHaveLength(8976)
    expect(older.warnings).toEqual([])
  })

  test.each([true, false])('labelled pairs reach 0.80 in F1 and recall (entries have types: %s)', (withTypes) => {
    for (const { f1, recall } of Object.values(pairQuality(data.pairs, withTypes))) {
      expect(f1).toBeGreaterThanOrEqual(0.8)
      expect(recall).toBeGreaterThanOrEqual(0.8)
    }
  })

  test('every primary name and alias finds its own entry, and nearly every weak alias', () => {
    expect(rate(ownNamesFound(index, data.entries, 'primary'))).toBe(1)
    expect(rate(ownNamesFound(index, data.entries, 'alias'))).toBe(1)
    expect(rate(ownNamesFound(index, data.entries, 'weak'))).toBeGreaterThanOrEqual(0.98)
  })

  test.each([
    ['after one typo', foundAfterTypo],
    ['with their words reordered', foundAfterReordering],
    ['with a middle part dropped', foundWithoutMiddlePart],
  ])('97 in 100 primary names are found %s', (_, measure) => {
    expect(rate(measure(index, data.entries))).toBeGreaterThanOrEqual(0.97)
  })

  test('at most 3 in 100 unlisted people raise a hit, even with no birth date', () => {
    expect(
      rate(
        hitRate(
          index,
          data.unlisted.map(({ name }) => ({ name })),
        ),
      ),
    ).toBeLessThanOrEqual(0.03)
  })

  test('a listed person is found without the second surname, in Latin and in Cyrillic', () => {
    const name = spoken(primaryName('22790')).split(' ').slice(0, 2).join(' ').toLowerCase()
    const [latin, cyrillic] = ['acdilmnorsu', 'акдилмнорсу']
    const inCyrillic = name.replace(/[a-z]/g, (letter) => cyrillic.charAt(latin.indexOf(letter)))
    expect(inCyrillic).toMatch(/^[а-я]{7} [а-я]{6}$/)
    expect(finds(index, name, '22790')).toBe(true)
    expect(finds(index, inCyrillic, '22790')).toBe(true)
  })

  test('a company is found run together or by its number, but not by its legal form', () => {
    expect(finds(index, primaryName('37447').replace(' ', ''), '37447')).toBe(true)
    expect(finds(index, primaryName('24430').replace('.', ''), '24430')).toBe(true)
    expect(finds(index, primaryName('24430').replace(/\d+/, 'VELLOTECH'), '24430')).toBe(false)
  })

  test.each([
    ['PUBLIC JOINT STOCK COMP ROSBANK', '36496'],
    ['SOVCOMBANK OPEN JOINT STOCK COMP', '34737'],
    ['BK SADERAT IRAN', '10368'],
    ['ELLISSA HLDG', '12464'],
    ['JOINT STOCK COMPANY UNITED SHIPBUIL', '16886'],
    ['Rosbank Moscow branch', '36496'],
  ])('%s is entry %s', (name, id) => {
    expect(finds(index, name, id, 'KE')).toBe(true)
  })

  test('97 in 100 names are found as bank forms rewrite them', () => {
    const sample = rewrites.flatMap((rewrite) => rewritten(data.entries, rewrite)).filter((_, at) => at % 5 === 0)
    expect(rate(shareOf(sample, ({ name, id }) => finds(index, name, id, 'KE')))).toBeGreaterThanOrEqual(0.97)
  })

  test('at most 53 of an ordinary payroll of 3,000 raise a hit', () => {
    expect(hitRate(index, payroll()).count).toBeLessThanOrEqual(53)
  })

  test('the UN’s list loads whole, and each of its primary names finds its own entry from any country', () => {
    expect(data.un.filter(({ type }) => type === 'person')).toHaveLength(730)
    expect(data.un).toHaveLength(1003)
    expect(rate(ownNamesFound(indexOf(data.un), data.un, 'primary', 'IS'))).toBe(1)
  })

  test('a listed first name with another surname is no match', () => {
    expect(finds(index, primaryName('18996'), '18996')).toBe(true)
    expect(finds(index, primaryName('18996').replace(/^\w+/, 'Brush'), '18996')).toBe(false)
  })
})
