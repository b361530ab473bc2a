import { createHash } from 'node:crypto'
import { fieldProblem } from '../../platform/problem.ts'
import type { ListEntry, ListedName } from '../matching/entry.ts'
import type { ListContents } from './list-file.ts'

const entryLimits = { idLength: 100, nameLength: 1_000, programLength: 200, dateLength: 21, count: 1_000 }

/** Postgres can store neither a NUL nor half a surrogate pair, and U+FFFD stands for a letter that was lost. */
const lost = /[\0\p{Surrogate}\uFFFD]/gu

const mended = (text: string, lengthMax: number): string => text.slice(0, lengthMax).replace(lost, '')

/** A list that is ready to be stored. It holds no object for each entry, so it crosses between processes quickly. */
export interface CheckedList {
  /** The entries. */
  json: string
  digest: string
  entryCount: number
  nameCount: number
  warnings: string[]
}

/** `fileWarnings` are those of reading the list's file. */
export function checkList(given: ListEntry[], fileWarnings: string[] = []): CheckedList {
  const { entries, warnings } = checkEntries(given)
  const json = JSON.stringify(entries)
  return {
    json,
    digest: createHash('sha256').update(json).digest('hex'),
    entryCount: entries.length,
    nameCount: entries.reduce((sum, { names }) => sum + names.length, 0),
    warnings: firstOf(warnings.concat(fileWarnings)),
  }
}

const warningsKeptMax = 50

const firstOf = (warnings: string[]): string[] =>
  warnings
    .slice(0, warningsKeptMax)
    .map((warning) => warning.slice(0, 500).replace(/[\0\p{Surrogate}]/gu, ''))
    .concat(warnings.length > warningsKeptMax ? `There are ${warnings.length - warningsKeptMax} more warnings.` : [])

/**
 * The one check of a list's entries, however it arrives. A bad name is mended or left out with a warning, since refusing
 * the list for it would keep every other name out too. Only a list whose entries cannot be told apart is refused.
 */
export function checkEntries(given: ListEntry[]): ListContents {
  const checked: ListContents = { entries: [], warnings: [] }
  const ids = new Set<string>()
  for (const [at, entry] of given.entries()) {
    const { id } = entry
    const refusal = (message: string): Error => fieldProblem('invalid_request', `entries.${at}.id`, message)
    if (!id.trim() || mended(id, entryLimits.idLength) !== id) {
      throw refusal(`Give an id of up to ${entryLimits.idLength} characters, with no NUL or lost letter.`)
    }
    if (ids.has(id)) throw refusal('An earlier entry has this id.')
    ids.add(id)
    const kept = checkEntry(entry, (warning) => checked.warnings.push(`Entry ${id} ${warning}`))
    if (kept) checked.entries.push(kept)
  }
  return checked
}

function checkEntry(entry: ListEntry, warn: (warning: string) => void): ListEntry | undefined {
  const { nameLength, programLength, dateLength, count } = entryLimits
  const names = entry.names.flatMap(({ name: given, kind }): ListedName[] => {
    const name = mended(given, nameLength)
    return name.trim() ? [{ name, kind }] : []
  })
  if (names.length === 0) return void warn('has no name, and is left out.')
  if (entry.names.some(({ name }, at) => name !== names[at]?.name)) {
    warn('has a name that is blank, too long or has lost a letter. What is left of it is screened.')
  }
  if (names.length > count) warn(`has over ${count} names. The rest are left out.`)
  // A date that cannot be kept may be the true one. All are dropped then, or the others could clear a true match.
  const hasDates =
    entry.birthDates.length <= count && entry.birthDates.every((date) => mended(date, dateLength) === date)
  if (!hasDates) warn('has a birth date that cannot be read, so no date clears it.')
  return {
    ...entry,
    names: names.slice(0, count),
    birthDates: hasDates ? entry.birthDates : [],
    programs: entry.programs.slice(0, count).map((program) => mended(program, programLength)),
  }
}
