import anyAscii from 'any-ascii'
import { getCountries } from 'libphonenumber-js'

/** How the lists write countries, where that is not how `Intl` does. */
const otherNames: Record<string, string[]> = {
  AE: ['UAE'],
  BA: ['Bosnia'],
  CD: ['Democratic Republic of the Congo', 'Congo, Democratic Republic of the', 'DRC'],
  CG: ['Congo'],
  CI: ['Ivory Coast'],
  CZ: ['Czech Republic'],
  GB: ['UK', 'Great Britain', 'England'],
  HK: ['Hong Kong'],
  KP: ['Korea, North', "Democratic People's Republic of Korea", 'DPRK'],
  KR: ['Korea, South', 'Republic of Korea'],
  LA: ["Lao People's Democratic Republic"],
  MK: ['Macedonia'],
  MM: ['Burma', 'Myanmar'],
  MO: ['Macau', 'Macao'],
  PS: ['Palestine', 'Palestinian', 'West Bank', 'Gaza'],
  RU: ['Russian Federation'],
  SY: ['Syrian Arab Republic'],
  TR: ['Turkey'],
  US: ['USA'],
  VN: ['Viet Nam'],
}

const plain = (text: string): string =>
  anyAscii(text)
    .toLowerCase()
    .replace(/\b(?:and|the)\b/g, '')
    .replace(/\bsaint\b/g, 'st')
    .replace(/[^a-z]+/g, ' ')
    .trim()

const regions = new Intl.DisplayNames('en', { type: 'region' })
const codes = new Set<string>(getCountries())
const codeByName = new Map(
  [...codes].flatMap((code) =>
    [countryName(code), ...(otherNames[code] ?? [])].map((name) => [plain(name), code] as const),
  ),
)
const anyName = new RegExp(`\\b(?:${[...codeByName.keys()].sort((a, b) => b.length - a.length).join('|')})\\b`, 'g')

export function countryName(code: string): string {
  return (codes.has(code) && regions.of(code)) || code
}

/** The ISO 3166 codes of the countries that a text names, or the one that it is. */
export function countriesIn(text: string): string[] {
  const code = text.trim().toUpperCase()
  if (codes.has(code)) return [code]
  return [...new Set(plain(text).match(anyName))].map((name) => codeByName.get(name) as string)
}
