/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { Child } from 'hono/jsx'
import type { Review } from '../../../operations/reviews.ts'
import { countryName } from '../../../platform/written-countries.ts'
import type { WordPair } from '../../../screening/matching/explain.ts'
import { Card } from './blocks.tsx'
import { type Html, inWords } from './html.ts'
import { Table } from './table.tsx'
import { Text } from './values.tsx'

type Match = Review['matches'][number]

const none = <span class="muted">Not given</span>
const some = (texts: (string | null | undefined)[] = []): Child =>
  texts.some(Boolean) ? <Text of={texts.join('; ')} /> : none

export const birthDatesOf = ({ entry }: Match): string[] => entry.birthDates.map((date) => date.replace('/', ' to '))

const wordsOn = (side: keyof WordPair, words: WordPair[]): Child =>
  words.flatMap((pair) => {
    if (pair[side] === null) return []
    return [pair.given !== null && pair.listed !== null ? <mark>{pair[side]}</mark> : pair[side], ' ']
  })

/** The party beside the entry that it resembles. */
export function MatchCard({ review, match }: { review: Review; match: Match }): Html {
  const { list, entry, entry_id: id, score, name, words, screened: party } = match
  const otherNames = entry.names.flatMap((each) =>
    each.name === name ? [] : each.name + (each.kind === 'weak' ? ' (weak)' : ''),
  )
  const rows: [label: string, ours: Child, theirs: Child][] = [
    [
      match.of_held_name ? 'Name at the provider' : match.of_new_details ? 'Name, as changed since' : 'Name',
      <Text of={party.name} />,
      <Text of={name} />,
    ],
    ['Words that match', wordsOn('given', words), wordsOn('listed', words)],
    ['Type', some([party.type && inWords(party.type)]), inWords(entry.type)],
    ['Born', some([party.birthDate]), some(birthDatesOf(match))],
    ['Nationality', none, some(entry.nationalities?.map(countryName))],
    ['Countries', countryName(party.country), some(entry.countries?.map(countryName))],
    ['Programmes', '', some(entry.programs)],
    ['Other names', '', some(otherNames)],
  ]
  return (
    <Card
      title={`${inWords(match.party)} and ${list} entry ${id}`}
      aside={`Score ${score.toFixed(2)}, list version ${review.versions[list]}`}
    >
      <Table
        label={`The ${match.party} beside ${list} entry ${id}`}
        layout="sides"
        rows={rows}
        columns={[
          ['Detail', ([label]) => <span class="muted">{label}</span>],
          [inWords(match.party), ([, ours]) => ours],
          ['Listed', ([, , theirs]) => theirs],
        ]}
      />
    </Card>
  )
}
