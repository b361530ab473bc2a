import { findAll, type XmlElement } from '../../../rails/formats/xml.ts'
import type { ListedName } from '../matching/entry.ts'
import { circa, datesOrNone, distinctNames } from './list-file.ts'
import { tiesOf } from './ties.ts'
import { textOf, type XmlFormat } from './xml.ts'

const nameParts = ['FIRST_NAME', 'SECOND_NAME', 'THIRD_NAME', 'FOURTH_NAME']

/** The Security Council's consolidated list. */
export const unFormat: XmlFormat = {
  format: 'un',
  root: 'CONSOLIDATED_LIST',
  records: ['INDIVIDUAL', 'ENTITY'],
  toEntry(record, warn) {
    const id = textOf(record, 'REFERENCE_NUMBER') || textOf(record, 'DATAID')
    const own = (name: string): XmlElement[] => findAll(record, `${record.name}_${name}`)
    const dates = own('DATE_OF_BIRTH').flatMap(birthDatesOf)
    if (dates.includes(undefined)) warn(`a birth date is given only in words, so no date clears entry ${id}`)
    const nationalities = findAll(record, 'NATIONALITY').flatMap(({ children }) => children.map(({ text }) => text))
    const places = [...own('ADDRESS'), ...own('PLACE_OF_BIRTH')].map((place) => textOf(place, 'COUNTRY'))
    const papers = own('DOCUMENT').flatMap((paper) => [
      textOf(paper, 'ISSUING_COUNTRY'),
      textOf(paper, 'COUNTRY_OF_ISSUE'),
    ])
    return {
      id,
      type: record.name === 'INDIVIDUAL' ? 'person' : 'organization',
      names: distinctNames([
        { name: nameParts.map((part) => textOf(record, part)).join(' '), kind: 'primary' },
        { name: textOf(record, 'NAME_ORIGINAL_SCRIPT'), kind: 'alias' },
        ...own('ALIAS').flatMap(aliasesOf),
      ]),
      birthDates: datesOrNone([...dates, ...(dates.length > 0 ? own('ALIAS').flatMap(aliasBirthYears) : [])]),
      programs: [textOf(record, 'UN_LIST_TYPE')].filter(Boolean),
      ...tiesOf(nationalities, [...places, ...papers, textOf(record, 'COMMENTS1')]),
    }
  },
}

/** One element may hold several aliases, with semicolons between them. */
function aliasesOf(alias: XmlElement): ListedName[] {
  const kind = textOf(alias, 'QUALITY') === 'Low' ? 'weak' : 'alias'
  return textOf(alias, 'ALIAS_NAME')
    .split(';')
    .map((name) => ({ name, kind }))
}

/** Someone who travels under an alias gives that identity's birth date. */
const aliasBirthYears = (alias: XmlElement): string[] =>
  textOf(alias, 'DATE_OF_BIRTH').match(/\b(?:19|20)\d\d\b/g) ?? []

/** Nothing for an empty element, and undefined for a date that cannot be read. */
function birthDatesOf(birth: XmlElement): (string | undefined)[] {
  const date = textOf(birth, 'DATE').slice(0, 10) || textOf(birth, 'YEAR')
  const [from, to] = date ? [date, date] : [textOf(birth, 'FROM_YEAR'), textOf(birth, 'TO_YEAR')]
  if (!from && !to && !textOf(birth, 'NOTE')) return []
  if (![from, to].every((bound) => /^\d{4}(?:-\d\d-\d\d)?$/.test(bound))) return [undefined]
  if (textOf(birth, 'TYPE_OF_DATE') === 'APPROXIMATELY') return [circa(from, to)]
  return [from === to ? from : `${from}/${to}`]
}
