/** A listed person or thing, as plain JSON. */
export interface ListEntry {
  /** OFAC's number. */
  id: string
  type: 'person' | 'organization' | 'vessel' | 'aircraft'
  /** People are written `SURNAME, Given`. A weak alias is one that the list's authors think too broad to rely on. */
  names: { name: string; kind: 'primary' | 'alias' | 'weak' }[]
  /** Each is `1962-11-23`, `1962-11` or `1962`, or two of those as a range: `1960/1962`. */
  birthDates: string[]
  programs: string[]
}

export type ListedName = ListEntry['names'][number]
