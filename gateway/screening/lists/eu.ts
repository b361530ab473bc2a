import { findAll } from '../../../rails/formats/xml.ts'
import type { ListedName } from '../matching/entry.ts'
import { circa, datesOrNone, distinctNames } from './list-file.ts'
import { tiesOf } from './ties.ts'
import type { XmlFormat } from './xml.ts'

type Attributes = Record<string, string | undefined>

/** The EU's Financial Sanctions File, XML 1.1. Everything is in attributes. */
export const euFormat: XmlFormat = {
  format: 'eu',
  root: 'export',
  records: ['sanctionEntity'],
  toEntry(record, warn) {
    const all = (name: string): Attributes[] => findAll(record, name).map(({ attributes }) => attributes)
    const countries = (name: string): string[] => all(name).map(({ countryIso2Code = '' }) => countryIso2Code)
    const id = record.attributes.euReferenceNumber || record.attributes.logicalId || ''
    const dates = all('birthdate').flatMap(birthDatesOf)
    if (dates.includes(undefined)) warn(`a birth date cannot be read, so no date clears entry ${id}`)

    const names = distinctNames(all('nameAlias').map(nameOf))
    // The file marks no name as the main one.
    const primary = names.find(({ kind, name }) => kind === 'alias' && /[a-z]/i.test(name)) ?? names[0]
    return {
      id,
      type: all('subjectType')[0]?.code === 'person' ? 'person' : 'organization',
      names: primary ? [{ name: primary.name, kind: 'primary' }, ...names.filter((name) => name !== primary)] : [],
      birthDates: datesOrNone(dates),
      programs: [...new Set(all('regulation').flatMap(({ programme }) => programme || []))],
      ...tiesOf(countries('citizenship'), ['address', 'birthdate', 'identification'].flatMap(countries)),
    }
  },
}

const nameOf = ({ wholeName, firstName, middleName, lastName, strong }: Attributes): ListedName => ({
  name: wholeName?.trim() || [firstName, middleName, lastName].join(' '),
  kind: strong === 'false' ? 'weak' : 'alias',
})

/** Nothing for an element that gives only a birthplace, and undefined for a date that cannot be read. */
function birthDatesOf(birth: Attributes): (string | undefined)[] {
  const date = birth.birthdate || birth.year
  const [from = '', to = ''] = date ? [date, date] : [birth.yearRangeFrom, birth.yearRangeTo]
  if (!from && !to) return []
  const isGregorian = (birth.calendarType || 'GREGORIAN') === 'GREGORIAN'
  if (!isGregorian || ![from, to].every((bound) => /^(?:19|20)\d\d(?:-\d\d-\d\d)?$/.test(bound))) return [undefined]
  if (birth.circa === 'true') return [circa(from, to)]
  return [from === to ? from : `${from}/${to}`]
}
