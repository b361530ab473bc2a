// Mobile money, market by market. docs/reference/rails.md says whose word each figure rests on.
import { getCountryCallingCode } from 'libphonenumber-js/max'
import { majorUnitOf } from '../../ledger/money.ts'
import { type AccountRules, accountRules, type Field } from '../accounts/fields.ts'
import { phoneField, type Wallets } from '../accounts/phone.ts'
import { secondsLater } from '../calendar.ts'
import { commonCodes } from '../codes.ts'
import { choiceMeantBy, type RailRules } from '../rules.ts'
import { datedReceipt } from './receipts.ts'

/** The names that it goes by, of which the first is shown, and the decimals that it pays. */
type Operator = readonly [names: string, decimals: 0 | 2]

export interface Market extends Wallets {
  currency: string
  /** In whole units. It is generous, since a provider's own limits narrow it. */
  amountMax: number
  sampleRate: string
  /** By pawaPay's code, which ends in the country's three letters. */
  operators: Readonly<Record<string, Operator>>
  /** Numbers that were issued by a network that is none of the operators. */
  otherNetwork?: { numbers: RegExp; refusal: string }
  title?: string
  /** The country's banking rail reaches a wallet too, by its national number. */
  isAlsoBankAccount?: true
}

// biome-ignore format: a table, with two lines for each market
export const mobileMoneyMarkets = {
  mpesa: { country: 'KE', adjective: 'Kenyan', example: '+254712345678', currency: 'KES', amountMax: 250_000, sampleRate: '129.36',
    operators: { MPESA_KEN: ['M-Pesa, Safaricom', 2] },
    otherNetwork: { numbers: /^\+254(73|75[0-6]|762|78|10)/, refusal: 'This is an Airtel number, and in Kenya only M-Pesa wallets can be paid. Give a Safaricom number.' } },
  mtn_momo: { country: 'UG', adjective: 'Ugandan', example: '+256772123456', currency: 'UGX', amountMax: 5_000_000, sampleRate: '3550',
    operators: { MTN_MOMO_UGA: ['MTN', 2], AIRTEL_OAPI_UGA: ['Airtel', 0] } },
  momo_bj: { country: 'BJ', adjective: 'Beninese', example: '+2290197123456', lead: '01', currency: 'XOF', amountMax: 5_000_000, sampleRate: '564.12',
    operators: { MTN_MOMO_BEN: ['MTN', 0], MOOV_BEN: ['Moov', 0] } },
  momo_bf: { country: 'BF', adjective: 'Burkinabè', example: '+22670123456', currency: 'XOF', amountMax: 5_000_000, sampleRate: '564.12',
    operators: { MOOV_BFA: ['Moov', 0], ORANGE_BFA: ['Orange', 0] } },
  momo_cm: { country: 'CM', adjective: 'Cameroonian', example: '+237671234567', currency: 'XAF', amountMax: 5_000_000, sampleRate: '564.12',
    operators: { MTN_MOMO_CMR: ['MTN', 0], ORANGE_CMR: ['Orange', 0] } },
  momo_cg: { country: 'CG', adjective: 'Congo-Brazzaville', example: '+242061234567', lead: '0', currency: 'XAF', amountMax: 5_000_000, sampleRate: '564.12',
    operators: { MTN_MOMO_COG: ['MTN', 0], AIRTEL_COG: ['Airtel', 0] } },
  momo_ci: { country: 'CI', adjective: 'Ivorian', example: '+2250512345678', lead: '0', currency: 'XOF', amountMax: 5_000_000, sampleRate: '564.12',
    operators: { MTN_MOMO_CIV: ['MTN', 0], ORANGE_CIV: ['Orange', 0], WAVE_CIV: ['Wave', 0] } },
  momo_cd: { country: 'CD', adjective: 'DR Congo', example: '+243812345678', currency: 'CDF', amountMax: 25_000_000, sampleRate: '2300',
    operators: { VODACOM_MPESA_COD: ['Vodacom, M-Pesa', 0], AIRTEL_COD: ['Airtel', 2], ORANGE_COD: ['Orange', 2] } },
  momo_cd_usd: { country: 'CD', adjective: 'DR Congo', example: '+243812345678', currency: 'USD', amountMax: 10_000, sampleRate: '1',
    operators: { VODACOM_MPESA_COD: ['Vodacom, M-Pesa', 2], AIRTEL_COD: ['Airtel', 2], ORANGE_COD: ['Orange', 2] }, title: 'DR Congo mobile money in dollars' },
  momo_et: { country: 'ET', adjective: 'Ethiopian', example: '+251700123456', currency: 'ETB', amountMax: 1_500_000, sampleRate: '155',
    operators: { MPESA_ETH: ['M-Pesa, Safaricom', 2] } },
  momo_ga: { country: 'GA', adjective: 'Gabonese', example: '+24174123456', currency: 'XAF', amountMax: 5_000_000, sampleRate: '564.12',
    operators: { AIRTEL_GAB: ['Airtel', 2] } },
  momo_gh: { country: 'GH', adjective: 'Ghanaian', example: '+233241234567', currency: 'GHS', amountMax: 100_000, sampleRate: '11.2',
    operators: { MTN_MOMO_GHA: ['MTN', 2], AIRTELTIGO_GHA: ['AT, AirtelTigo', 2], VODAFONE_GHA: ['Telecel, Vodafone', 2] } },
  momo_ls: { country: 'LS', adjective: 'Lesotho', example: '+26650123456', currency: 'LSL', amountMax: 200_000, sampleRate: '17.3',
    operators: { MPESA_LSO: ['M-Pesa, Vodacom', 2] } },
  momo_mw: { country: 'MW', adjective: 'Malawian', example: '+265991234567', currency: 'MWK', amountMax: 20_000_000, sampleRate: '1735',
    operators: { AIRTEL_MWI: ['Airtel', 2], TNM_MWI: ['TNM, Mpamba', 2] } },
  momo_mz: { country: 'MZ', adjective: 'Mozambican', example: '+258841234567', currency: 'MZN', amountMax: 600_000, sampleRate: '63.9',
    operators: { VODACOM_MOZ: ['Vodacom, M-Pesa', 2], MOVITEL_MOZ: ['Movitel, e-Mola', 2] } },
  momo_ng: { country: 'NG', adjective: 'Nigerian', example: '+2348031234567', currency: 'NGN', amountMax: 15_000_000, sampleRate: '1450',
    operators: { MTN_MOMO_NGA: ['MTN', 2], AIRTEL_NGA: ['Airtel', 0] }, isAlsoBankAccount: true },
  momo_rw: { country: 'RW', adjective: 'Rwandan', example: '+250781234567', currency: 'RWF', amountMax: 15_000_000, sampleRate: '1455',
    operators: { MTN_MOMO_RWA: ['MTN', 0], AIRTEL_RWA: ['Airtel', 0] } },
  momo_sn: { country: 'SN', adjective: 'Senegalese', example: '+221771234567', currency: 'XOF', amountMax: 5_000_000, sampleRate: '564.12',
    operators: { ORANGE_SEN: ['Orange', 0], FREE_SEN: ['Free, Yas', 0], WAVE_SEN: ['Wave', 0] } },
  momo_sl: { country: 'SL', adjective: 'Sierra Leonean', example: '+23276123456', currency: 'SLE', amountMax: 250_000, sampleRate: '23',
    operators: { ORANGE_SLE: ['Orange', 2] } },
  momo_tz: { country: 'TZ', adjective: 'Tanzanian', example: '+255751234567', currency: 'TZS', amountMax: 25_000_000, sampleRate: '2480',
    operators: { VODACOM_TZA: ['Vodacom, M-Pesa', 0], AIRTEL_TZA: ['Airtel', 2], TIGO_TZA: ['Tigo, Yas, Mixx', 0], HALOTEL_TZA: ['Halotel, HaloPesa', 0] } },
  momo_zm: { country: 'ZM', adjective: 'Zambian', example: '+260961234567', currency: 'ZMW', amountMax: 250_000, sampleRate: '22.5',
    operators: { MTN_MOMO_ZMB: ['MTN', 2], AIRTEL_OAPI_ZMB: ['Airtel', 2], ZAMTEL_ZMB: ['Zamtel', 2] } },
} as const satisfies Record<string, Market>

/** What people write for these, besides their codes and their symbols. */
const signsByCurrency: Record<string, string[]> = {
  CDF: ['FC'],
  ETB: ['Br', 'birr'],
  GHS: ['cedi', 'cedis', 'GH¢', 'GHC'],
  LSL: ['M', 'maloti'],
  MWK: ['K', 'kwacha'],
  MZN: ['MT'],
  NGN: ['N', 'naira'],
  RWF: ['FRw'],
  TZS: ['TShs'],
  XAF: ['CFA', 'F'],
  XOF: ['CFA', 'F'],
  ZMW: ['kwacha'],
}

const namesByCountry: Record<string, string[]> = {
  CD: ['DR Congo', 'DRC', 'RDC', 'Democratic Republic of the Congo'],
  CG: ['Congo', 'Republic of the Congo'],
  CI: ['Ivory Coast'],
  TZ: ['United Republic of Tanzania'],
}

/** ISO 3166's three letters, with which the operators' codes end. */
export const countryCodeOf = ({ operators }: Market): string => Object.keys(operators)[0]?.slice(-3) as string

function operatorField({ operators, adjective }: Market): Field<'operator'> {
  const choices = Object.entries(operators).map(([value, [names]]) => {
    const [label = value, ...aliases] = names.split(', ')
    return { value, label, aliases }
  })
  const listed = choices.map(({ value, label }) => `${value} (${label})`).join(', ')
  const problem = `This is none of the ${adjective} operators that can be paid. Leave it out, or give one of: ${listed}.`
  return {
    name: 'operator',
    label: 'Operator',
    example: choices[0]?.value as string,
    headings: ['mobile operator', 'mobile network'],
    choices,
    read: (compact) => choiceMeantBy(compact, choices) ?? { problem },
  }
}

export type MobileMoneyRules = RailRules & AccountRules<'phone' | 'operator'>

export function mobileMoneyRules(name: string, market: Market): MobileMoneyRules {
  const { country, adjective, currency, operators, sampleRate } = market
  const [unit, callingCode] = [majorUnitOf(currency), getCountryCallingCode(country)]
  return {
    name,
    title: market.title ?? `${adjective} mobile money`,
    currency,
    // A quote names no recipient, so it must suit every operator.
    payableUnit: Object.values(operators).some(([, decimals]) => decimals === 0) ? unit : 1n,
    amountMin: unit,
    amountMax: BigInt(market.amountMax) * unit,
    nameLengthMax: 100,
    referenceLengthMax: 100,
    ...accountRules({ country, fields: [phoneField(market)], optionalFields: [operatorField(market)] }),
    alphabet: 'unicode',
    codes: commonCodes,
    instant: true,
    recallable: false,
    returns: false,
    timing: 'Within seconds, at any hour',
    arrivalAt: secondsLater(10),
    simulation: { receipt: datedReceipt(country), sampleRate },
    payroll: {
      currencySigns: signsByCurrency[currency],
      countryNames: [countryCodeOf(market), callingCode, ...(namesByCountry[country] ?? [])],
    },
    ...(market.isAlsoBankAccount && { sharedNumberOf: ({ phone = '' }) => phone.replace(`+${callingCode}`, '') }),
  }
}
