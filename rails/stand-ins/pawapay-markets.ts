// pawaPay's markets, for its stand-in. Codes and decimals follow its documents, and prefixes each country's numbering
// plan. pawaPay publishes no table of limits, so these are only plausible.

/** What an operator takes in one currency. Limits are in major units. */
export interface Terms {
  currency: string
  decimals: 0 | 2
  min: number
  max: number
}

export interface Operator {
  code: string
  name: string
  /** How its national numbers begin. Where two operators match a number, the longer prefix wins. */
  prefixes: string[]
  terms: Terms[]
}

export interface Market {
  /** ISO 3166-1 alpha-3. */
  country: string
  name: string
  callingCode: string
  /** The form of a number after the calling code. */
  national: RegExp
  operators: Operator[]
}

type TermsRow = [currency: string, decimals: 0 | 2, min: number, max: number]
type OperatorRow = [code: string, name: string, prefixes: string, ...terms: TermsRow[]]

function market(country: string, name: string, callingCode: string, national: RegExp, rows: OperatorRow[]): Market {
  const operators = rows.map(([code, name, prefixes, ...terms]) => ({
    code,
    name,
    prefixes: prefixes.split(' '),
    terms: terms.map(([currency, decimals, min, max]) => ({ currency, decimals, min, max })),
  }))
  return { country, name, callingCode, national, operators }
}

/** Benin put 01 before every number in 2024, and pawaPay's sandbox numbers still lack it. */
const inBothForms = (prefixes: string): string => prefixes.replace(/\d+/g, '$& 01$&')

export const markets: Market[] = [
  market('BEN', 'Benin', '229', /^(01)?[1-9]\d{7}$/, [
    [
      'MTN_MOMO_BEN',
      'MTN',
      inBothForms('42 46 50 51 52 53 54 56 57 59 61 62 66 67 69 90 91 96 97'),
      ['XOF', 0, 1, 2e6],
    ],
    ['MOOV_BEN', 'Moov', inBothForms('45 55 58 60 63 64 65 68 94 95 98 99'), ['XOF', 0, 100, 2e6]],
  ]),
  market('BFA', 'Burkina Faso', '226', /^\d{8}$/, [
    ['MOOV_BFA', 'Moov', '01 02 03 50 51 52 53 60 61 62 63 70 71 72 73', ['XOF', 0, 100, 2e6]],
    ['ORANGE_BFA', 'Orange', '04 05 06 07 44 45 46 54 55 56 57 64 65 66 67 74 75 76 77', ['XOF', 0, 100, 2e6]],
  ]),
  market('CMR', 'Cameroon', '237', /^\d{9}$/, [
    ['MTN_MOMO_CMR', 'MTN', '650 651 652 653 654 67 680 681 682 683 684', ['XAF', 0, 1, 1e6]],
    ['ORANGE_CMR', 'Orange', '64 655 656 657 658 659 685 686 687 688 689 69', ['XAF', 0, 100, 500_000]],
  ]),
  market('CIV', "Côte d'Ivoire", '225', /^\d{10}$/, [
    ['MTN_MOMO_CIV', 'MTN', '05', ['XOF', 0, 5, 2e6]],
    ['ORANGE_CIV', 'Orange', '07', ['XOF', 0, 100, 1_500_000]],
    ['WAVE_CIV', 'Wave', '01', ['XOF', 0, 100, 1_500_000]],
  ]),
  market('COD', 'DR Congo', '243', /^\d{9}$/, [
    ['VODACOM_MPESA_COD', 'Vodacom', '81 82 83 86', ['CDF', 0, 100, 5e6], ['USD', 2, 0.5, 2_500]],
    ['AIRTEL_COD', 'Airtel', '96 97 98 99', ['CDF', 2, 100, 6_250_000], ['USD', 2, 0.1, 2_500]],
    ['ORANGE_COD', 'Orange', '80 84 85 89', ['CDF', 2, 100, 3e6], ['USD', 2, 0.1, 1_500]],
  ]),
  market('COG', 'Congo', '242', /^\d{9}$/, [
    ['AIRTEL_COG', 'Airtel', '04 05', ['XAF', 0, 10, 1_500_000]],
    ['MTN_MOMO_COG', 'MTN', '06', ['XAF', 0, 1, 1e6]],
  ]),
  // The sandbox's numbers for Lesotho, Mozambique and Nigeria's Airtel lie outside those operators' real ranges.
  market('LSO', 'Lesotho', '266', /^(\d{8}|100000\d{3})$/, [
    ['MPESA_LSO', 'M-Pesa', '5 100000', ['LSL', 2, 1, 15_000]],
  ]),
  market('MOZ', 'Mozambique', '258', /^\d{9}$/, [
    ['MOVITEL_MOZ', 'Movitel', '86 87 100000', ['MZN', 2, 1, 50_000]],
    ['VODACOM_MOZ', 'Vodacom', '84 85', ['MZN', 2, 1, 125_000]],
  ]),
  market('NGA', 'Nigeria', '234', /^\d{10}$/, [
    ['AIRTEL_NGA', 'Airtel', '701 708 802 808 812 901 902 904 907 911 912 9034567', ['NGN', 0, 50, 1e6]],
    ['MTN_MOMO_NGA', 'MTN', '7025 7026 703 704 706 707 803 806 810 813 814 816 903 906 913 916', ['NGN', 2, 50, 5e6]],
  ]),
  market('ETH', 'Ethiopia', '251', /^\d{9}$/, [['MPESA_ETH', 'M-Pesa', '7', ['ETB', 2, 1, 150_000]]]),
  market('GAB', 'Gabon', '241', /^\d{8}$/, [['AIRTEL_GAB', 'Airtel', '04 07 74 76 77', ['XAF', 2, 100, 500_000]]]),
  market('GHA', 'Ghana', '233', /^\d{9}$/, [
    ['MTN_MOMO_GHA', 'MTN', '24 25 53 54 55 59', ['GHS', 2, 1, 25_000]],
    ['AIRTELTIGO_GHA', 'AT', '26 27 56 57', ['GHS', 2, 2, 10_000]],
    ['VODAFONE_GHA', 'Telecel', '20 50', ['GHS', 2, 1, 15_000]],
  ]),
  market('KEN', 'Kenya', '254', /^\d{9}$/, [
    ['MPESA_KEN', 'M-Pesa', '11 70 71 72 74 757 758 759 768 769 77 79', ['KES', 2, 10, 250_000]],
  ]),
  market('MWI', 'Malawi', '265', /^\d{9}$/, [
    ['AIRTEL_MWI', 'Airtel', '98 99', ['MWK', 2, 50, 1_500_000]],
    ['TNM_MWI', 'TNM', '88 89', ['MWK', 2, 50, 1_500_000]],
  ]),
  market('RWA', 'Rwanda', '250', /^\d{9}$/, [
    ['AIRTEL_RWA', 'Airtel', '72 73', ['RWF', 0, 100, 1_500_000]],
    ['MTN_MOMO_RWA', 'MTN', '78 79', ['RWF', 0, 100, 2e6]],
  ]),
  market('SEN', 'Senegal', '221', /^\d{9}$/, [
    ['FREE_SEN', 'Free', '76', ['XOF', 0, 5, 2e6]],
    ['ORANGE_SEN', 'Orange', '71 77 78', ['XOF', 0, 10, 1e6]],
    ['WAVE_SEN', 'Wave', '70 72 75 79', ['XOF', 0, 100, 1_500_000]],
  ]),
  market('SLE', 'Sierra Leone', '232', /^\d{8}$/, [
    ['ORANGE_SLE', 'Orange', '72 73 74 75 76 78 79', ['SLE', 2, 1, 15_000]],
  ]),
  market('TZA', 'Tanzania', '255', /^\d{9}$/, [
    ['AIRTEL_TZA', 'Airtel', '68 69 78', ['TZS', 2, 100, 5e6]],
    ['VODACOM_TZA', 'Vodacom', '74 75 76 79', ['TZS', 0, 100, 1e7]],
    ['TIGO_TZA', 'Yas', '65 67 70 71 77', ['TZS', 0, 100, 3e6]],
    ['HALOTEL_TZA', 'Halotel', '61 62 63', ['TZS', 0, 50, 1e6]],
  ]),
  market('UGA', 'Uganda', '256', /^\d{9}$/, [
    ['MTN_MOMO_UGA', 'MTN', '39 76 77 78 79', ['UGX', 2, 500, 5e6]],
    ['AIRTEL_OAPI_UGA', 'Airtel', '70 74 75', ['UGX', 0, 500, 5e6]],
  ]),
  market('ZMB', 'Zambia', '260', /^\d{9}$/, [
    ['AIRTEL_OAPI_ZMB', 'Airtel', '57 77 97', ['ZMW', 2, 1, 20_000]],
    ['MTN_MOMO_ZMB', 'MTN', '56 76 96', ['ZMW', 2, 1, 20_000]],
    ['ZAMTEL_ZMB', 'Zamtel', '55 75 95', ['ZMW', 2, 1, 15_000]],
  ]),
]

/** These take a mobile number of any network. Their prefixes above are those of the networks with no other wallet. */
export const onAnyNetwork: ReadonlySet<string> = new Set(['WAVE_CIV', 'WAVE_SEN'])

/** These take decimals in a payout but not in a deposit. */
export const wholeDepositsOnly: ReadonlySet<string> = new Set(['MPESA_KEN', 'MOVITEL_MOZ'])

/** libphonenumber's example numbers on networks that pawaPay does not serve. Each, but not its range, has a wallet. */
const examples = new Map([
  ['251911234567', 'MPESA_ETH'],
  ['24106031234', 'AIRTEL_GAB'],
  ['233231234567', 'AIRTELTIGO_GHA'],
  ['258821234567', 'VODACOM_MOZ'],
  ['23225123456', 'ORANGE_SLE'],
  ['256712345678', 'MTN_MOMO_UGA'],
])

/** In any market. 089, 099, 119 and 129 are the usual endings in pawaPay's sandbox, and the other two are ours. */
const outcomesByEnding = new Map([
  ['089', 'RECIPIENT_NOT_FOUND'],
  ['099', 'WALLET_LIMIT_REACHED'],
  ['119', 'UNSPECIFIED_FAILURE'],
  ['129', 'PROCESSING'],
  ['139', 'ENQUEUED'],
  ['149', 'UNKNOWN_ERROR'],
])

/** The sandbox's numbers that depart from the usual endings. */
const outcomesByNumber = new Map([
  ['22995345639', 'PROCESSING'],
  ['22602345118', 'UNSPECIFIED_FAILURE'],
  ['22602345138', 'PROCESSING'],
  ['22607345128', 'PROCESSING'],
  ['2250734567130', 'PROCESSING'],
  ['24174345088', 'RECIPIENT_NOT_FOUND'],
  ['24174345118', 'UNSPECIFIED_FAILURE'],
  ['24174345128', 'PROCESSING'],
  ['254703456109', 'RECIPIENT_LIMIT_REACHED'],
  ['260763456079', 'RECIPIENT_NOT_FOUND'],
  ['260953456712', 'UNSPECIFIED_FAILURE'],
  ['260953456789', 'PROCESSING'],
])

/** The status in which a payout to this number stays, or the code with which it fails. Without either it is paid. */
export const outcomeOf = (digits: string): string | undefined =>
  outcomesByNumber.get(digits) ?? outcomesByEnding.get(digits.slice(-3))

/** The market in which this is a well-formed number. */
export const marketOf = (digits: string): Market | undefined =>
  markets.find(({ callingCode, national }) => digits.startsWith(callingCode) && national.test(digits.slice(3)))

/** The code of the operator whose range holds this number. */
export function operatorByPrefix(digits: string): string | undefined {
  const matches = marketOf(digits)?.operators.flatMap(({ code, prefixes }) =>
    prefixes.filter((prefix) => digits.startsWith(prefix, 3)).map(({ length }) => ({ code, length })),
  )
  return examples.get(digits) ?? matches?.sort((a, b) => b.length - a.length)[0]?.code
}

/** Drops all but digits, and a zero after the calling code unless the country's numbers keep it. */
export function cleanNumber(written: string): string {
  const digits = written.replace(/\D/g, '').replace(/^0+/, '')
  return marketOf(digits) ? digits : digits.replace(/^(\d{3})0/, '$1')
}
