/** A listed person or thing, as plain JSON. */
export interface ListEntry {
  /** Unique within its list: OFAC's number, or the UN's or the EU's reference. */
  id: string
  type: 'person' | 'organization' | 'vessel' | 'aircraft'
  /** People are written `SURNAME, Given`. A weak alias is one that the list's authors think too broad to rely on. */
  names: { name: string; kind: 'primary' | 'alias' | 'weak' }[]
  /** Each is `1962-11-23`, `1962-11` or `1962`, or two of those as a range: `1960/1962`. */
  birthDates: string[]
  programs: string[]
  /** ISO 3166 codes. `countries` has every one that the list ties the entry to, nationalities included. */
  nationalities?: string[]
  countries?: string[]
}

export type ListedName = ListEntry['names'][number]
