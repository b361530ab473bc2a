import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { parse } from 'csv-parse/sync'
import type { ListEntry } from '../../gateway/screening/matching/entry.ts'
import { readList } from '../../gateway/screening/read-list.ts'

export interface Pair {
  given: string
  listed: string
  type: ListEntry['type']
  isMatch: boolean
  /** The matcher's rules are worked out on the other half only. */
  isHeldOut: boolean
}

export interface ReferenceData {
  /** OFAC's. */
  entries: ListEntry[]
  un: ListEntry[]
  pairs: Pair[]
  unlisted: { name: string; birthDate: string }[]
}

type PairRow = Record<'schema' | 'name1' | 'name2' | 'is_match', string>
type UnlistedRow = Record<'full_name' | 'date_of_birth', string>

export async function readReferenceData(dir: string): Promise<ReferenceData> {
  const { entries } = await readList(join(dir, 'ofac/2023-12-28'))
  const pairs = parse<PairRow>(await readFile(join(dir, 'names/pairs.csv')), { columns: true })
  const unlisted = parse<UnlistedRow>(await readFile(join(dir, 'names/unlisted.csv')), { columns: true })
  return {
    entries,
    un: (await readList(join(dir, 'un/consolidated.xml'))).entries,
    pairs: pairs.map(toPair),
    unlisted: unlisted.map((row) => ({ name: row.full_name, birthDate: row.date_of_birth })),
  }
}

function toPair({ schema, name1, name2, is_match }: PairRow): Pair {
  return {
    given: name1,
    listed: name2,
    type: schema === 'Person' ? 'person' : schema === 'Vessel' ? 'vessel' : 'organization',
    isMatch: is_match === 'true',
    // Split by the listed name, so that all its variants fall in one half.
    isHeldOut: createHash('sha256').update(name2).digest().readUInt8(0) % 2 === 1,
  }
}

/** No whole file of the EU's was available, so a copy of two fifths of OFAC's, about as many entries, stands in for it. */
export const allLists = ({ entries, un }: ReferenceData): Record<string, ListEntry[]> => ({
  ofac: entries,
  un,
  eu: structuredClone(entries.filter((_, at) => at % 5 < 2)),
})
