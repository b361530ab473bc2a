import { countriesIn } from '../../platform/written-countries.ts'

/** An entry's two lists of countries, from texts that give its nationalities and from others that place it. */
export function tiesOf(nationalities: string[], places: string[]): { nationalities: string[]; countries: string[] } {
  const of = (texts: string[]): string[] => [...new Set(texts.flatMap(countriesIn))].sort()
  return { nationalities: of(nationalities), countries: of([...nationalities, ...places]) }
}
