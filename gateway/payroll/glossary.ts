// What payroll files call a gateway's rails, their fields and their currencies.
import type { RailName, RailRegistry, RailRules, RecipientField } from '../../rails/index.ts'
import { currencyOfSign, usualCurrencies } from './amounts.ts'
import { folded } from './table.ts'

/** As much of a rail as reading a file needs. It is plain data, since files are read in another process. */
export type PayrollRail = Pick<
  RailRules,
  | 'name'
  | 'title'
  | 'country'
  | 'currency'
  | 'payableUnit'
  | 'recipientFields'
  | 'optionalFields'
  | 'numberField'
  | 'payroll'
> & { isOffered: boolean }

export const payrollRailsOf = ({ all }: RailRegistry, offered: RailName[]): PayrollRail[] =>
  all.map(({ name, title, country, currency, payableUnit, recipientFields, optionalFields, numberField, payroll }) => ({
    ...{ name, title, country, currency, payableUnit, recipientFields, optionalFields, numberField, payroll },
    isOffered: offered.includes(name),
  }))

export interface Glossary {
  rails: PayrollRail[]
  /** The rail with this name or title. */
  railNamed(text: string): PayrollRail | undefined
  railKnownAs(alias: string): PayrollRail | undefined
  /** The fields that say which account is paid, on any rail. */
  accountFields: string[]
  /** Those, and the optional ones, each with the folded headings that stand for it. */
  headingsByField: Map<string, string[]>
  /** A field's name in a sentence. */
  inWords(field: string): string
  /** The currencies that a sign may stand for in a row on this rail: `$` is the peso's sign too. */
  currenciesMeantBy(sign: string, rail: PayrollRail): string[]
  /** Finds the units that a heading names. */
  currencyWord: RegExp
}

const unitWords =
  'euros?|pounds?|sterling|dollars?|francs?|zł|kr|cents?|pence|kobo|pesewas?|centavos?|centimes?|ngwee|tambala|lisente|paisa|paise|fils|millimes?|baisa|sen|minor units|thousands'

const tidied = (sign: string): string =>
  sign
    .normalize('NFKC')
    .toUpperCase()
    .replace(/\s|\.$/g, '')

/** A currency's symbols abroad and at home, such as `GH₵` and `TSh`, and what else people write. */
function signsOf({ currency, country, payroll }: Omit<PayrollRail, 'isOffered'>): string[] {
  const symbolIn = (locale: string, currencyDisplay: 'symbol' | 'narrowSymbol'): string[] =>
    new Intl.NumberFormat(locale, { style: 'currency', currency, currencyDisplay })
      .formatToParts(1)
      .flatMap(({ type, value }) => (type === 'currency' ? [value, ...(value.match(/\p{Sc}/u) ?? [])] : []))
  const atHome = country ? symbolIn(`en-${country}`, 'symbol') : []
  const given = payroll?.currencySigns ?? []
  return [currency, ...symbolIn('en', 'narrowSymbol'), ...symbolIn('en', 'symbol'), ...atHome, ...given].map(tidied)
}

export const isSignOf = (rail: RailRules, sign: string): boolean => signsOf(rail).includes(tidied(sign))

export function glossaryOf(rails: PayrollRail[]): Glossary {
  const byText = (textsOf: (rail: PayrollRail) => string[]): Map<string, PayrollRail> =>
    new Map(rails.toReversed().flatMap((rail) => textsOf(rail).map((text) => [folded(text), rail] as const)))
  const [byName, byTitle] = [byText(({ name }) => [name]), byText(({ title }) => [title])]
  const byAlias = byText(({ payroll }) => payroll?.aliases ?? [])

  const required = rails.flatMap(({ recipientFields }) => recipientFields)
  const fields: RecipientField[] = [...required, ...rails.flatMap(({ optionalFields }) => optionalFields)]
  const headingsByField = new Map<string, string[]>()
  for (const { name, label, headings = [] } of fields) {
    headingsByField.set(name, [
      ...new Set([...(headingsByField.get(name) ?? []), ...[name, label, ...headings].map(folded)]),
    ])
  }

  const signs = new Map(rails.map((rail) => [rail.name, signsOf(rail)]))
  // A shorter sign, such as Le, may be a word.
  const words = [...usualCurrencies, 'USDC', 'ETH', ...[...signs.values()].flat()].filter((sign) =>
    /^[A-Z]{3,}$/.test(sign),
  )
  return {
    rails,
    railNamed: (text) => byName.get(folded(text)) ?? byTitle.get(folded(text)),
    railKnownAs: (alias) => byAlias.get(folded(alias)),
    accountFields: [...new Set(required.map(({ name }) => name))],
    headingsByField,
    inWords: (field) =>
      fields.find(({ name, label }) => name === field && /^[A-Z]+$/.test(label))?.label ?? field.replaceAll('_', ' '),
    currenciesMeantBy(sign, own) {
      const [word, usual] = [tidied(sign), currencyOfSign(sign)]
      const isUsual = usualCurrencies.includes(usual)
      const rail = [own, ...(isUsual ? [] : rails)].find(({ name }) => signs.get(name)?.includes(word))
      return rail ? [rail.currency, ...(isUsual ? [usual] : [])] : [usual]
    },
    currencyWord: new RegExp(`(?<![a-z])(in )?(${[...new Set(words)].join('|')}|${unitWords})(?![a-z])|\\p{Sc}`, 'giu'),
  }
}
