import { findAll, type XmlElement } from '../../../rails/formats/xml.ts'
import type { ListEntry, ListedName } from '../matching/entry.ts'
import { datesOrNone, distinctNames } from './list-file.ts'
import { tiesOf } from './ties.ts'
import { textOf, type XmlFormat } from './xml.ts'

const givenNames = ['Name1', 'Name2', 'Name3', 'Name4', 'Name5']
const types: Record<string, ListEntry['type']> = { individual: 'person', ship: 'vessel' }

/** The UK Sanctions List, which the Foreign, Commonwealth and Development Office publishes. */
export const ukFormat: XmlFormat = {
  format: 'uk',
  root: 'Designations',
  records: ['Designation'],
  toEntry(record, warn) {
    const id = textOf(record, 'UniqueID')
    const type = types[textOf(record, 'IndividualEntityShip').toLowerCase()] ?? 'organization'
    const texts = (name: string): string[] => below(record, name).flatMap(({ text }) => text.trim() || [])
    const dates = texts('DOB').map(birthDateOf)
    if (dates.includes(undefined)) warn(`a birth date cannot be read, so no date clears entry ${id}`)
    const names = below(record, 'Name').map((name) => nameOf(name, type))
    return {
      id,
      type,
      names: distinctNames([
        ...names.filter(({ kind }) => kind === 'primary'),
        ...names.filter(({ kind }) => kind !== 'primary'),
        ...texts('NameNonLatinScript').map((name): ListedName => ({ name, kind: 'alias' })),
      ]),
      birthDates: datesOrNone(dates),
      programs: findAll(record, 'RegimeName').flatMap(({ text }) => text.trim() || []),
      ...tiesOf(texts('Nationality'), ['AddressCountry', 'CountryOfBirth'].flatMap(texts)),
    }
  },
}

const below = ({ children }: XmlElement, name: string): XmlElement[] =>
  children.flatMap((child) => (child.name === name ? child : below(child, name)))

/** `Name6` is a person's surname, or the whole of any other name. The file is not consistent in its capitals. */
function nameOf(name: XmlElement, type: ListEntry['type']): ListedName {
  const [given, last] = [givenNames.flatMap((part) => textOf(name, part) || []).join(' '), textOf(name, 'Name6')]
  const isPrimary = /^primary name$/i.test(textOf(name, 'NameType'))
  return {
    name: type === 'person' && given && last ? `${last}, ${given}` : `${given} ${last}`,
    kind: isPrimary ? 'primary' : /^low/i.test(textOf(name, 'AliasStrength')) ? 'weak' : 'alias',
  }
}

/** The day comes first, and a part that is not known is written as `dd`, `mm` or `00`. */
function birthDateOf(written: string): string | undefined {
  const [, day = '', month = '', year] = /^(?:(?:(\w\w)\/)?(\w\w)\/)?((?:19|20)\d\d)$/.exec(written) ?? []
  const isKnown = (part: string): boolean => Number(part) > 0
  if (!year || Number(month) > 12) return undefined
  return isKnown(month) ? [year, month, ...(isKnown(day) ? [day] : [])].join('-') : year
}
