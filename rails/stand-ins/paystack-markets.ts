// What Paystack's documents and price lists say of each country. Amounts are in minor units.

export type PaystackCountry = 'NG' | 'GH' | 'KE' | 'ZA'

/** One `type` of transfer recipient. */
export interface Channel {
  bankCodes: RegExp
  accountNumbers: RegExp
  amountMin: number
  amountMax: number
  /** Each band is its largest amount, and its fee. */
  fees: [upTo: number, fee: number][]
  /** The code of the network that holds a wallet, unless its number has been ported. */
  networkOf?(accountNumber: string): string | undefined
}

export interface Market {
  currency: string
  secretKey: string
  channels: Record<string, Channel>
  /** Where Paystack cannot resolve accounts, it takes any recipient, and a transfer to a wrong one fails later. */
  resolvesAccounts: boolean
  chargesForFailure?: true
  stampDutyFor?(amount: number): number
  /** A business here may also collect dollars, and that balance is then listed too. */
  holdsDollars?: true
  /** Somebody whom the business has paid from the dashboard. */
  landlord: [type: string, bankCode: string, accountNumber: string]
}

const any = Number.POSITIVE_INFINITY

const ghanaianNetworks = {
  MTN: ['024', '025', '053', '054', '055', '059'],
  VOD: ['020', '050'],
  ATL: ['026', '027', '056', '057'],
}

export const markets: Record<PaystackCountry, Market> = {
  NG: {
    currency: 'NGN',
    secretKey: 'sk_test_standin',
    channels: {
      nuban: {
        bankCodes: /^\w+$/,
        accountNumbers: /^\d{10}$/,
        amountMin: 50_00,
        amountMax: 10_000_000_00,
        fees: [
          [5_000_00, 10_00],
          [50_000_00, 25_00],
          [any, 50_00],
        ],
      },
    },
    resolvesAccounts: true,
    stampDutyFor: (kobo) => (kobo >= 10_000_00 ? 50_00 : 0),
    landlord: ['nuban', '011', '0000000220'],
  },
  GH: {
    currency: 'GHS',
    secretKey: 'sk_test_standin_gh',
    channels: {
      ghipss: {
        bankCodes: /^\d{6}$/,
        accountNumbers: /^\d{6,20}$/,
        amountMin: 10_00,
        amountMax: 50_000_00,
        fees: [[any, 8_00]],
      },
      mobile_money: {
        bankCodes: /^(MTN|VOD|ATL)$/,
        accountNumbers: /^0\d{9}$/,
        amountMin: 10_00,
        amountMax: 50_000_00,
        fees: [[any, 1_00]],
        networkOf: (number) =>
          Object.entries(ghanaianNetworks).find(([, prefixes]) => prefixes.includes(number.slice(0, 3)))?.[0],
      },
    },
    resolvesAccounts: true,
    landlord: ['ghipss', '040100', '1010000000220'],
  },
  KE: {
    currency: 'KES',
    secretKey: 'sk_test_standin_ke',
    channels: {
      kepss: {
        bankCodes: /^\d{2}$/,
        accountNumbers: /^\d{6,20}$/,
        amountMin: 10_00,
        amountMax: 50_000_000_00,
        fees: [
          [10_000_00, 80_00],
          [50_000_00, 120_00],
          [999_999_00, 140_00],
          [any, 350_00],
        ],
      },
      mobile_money: {
        bankCodes: /^MPESA$/,
        accountNumbers: /^0[17]\d{8}$/,
        amountMin: 10_00,
        amountMax: 250_000_00,
        fees: [
          [1_500_00, 20_00],
          [20_000_00, 40_00],
          [any, 60_00],
        ],
        networkOf: (number) => (/^0(10|73|75[0-6]|762|77|78)/.test(number) ? undefined : 'MPESA'),
      },
    },
    resolvesAccounts: false,
    holdsDollars: true,
    landlord: ['kepss', '01', '1100000220'],
  },
  ZA: {
    currency: 'ZAR',
    secretKey: 'sk_test_standin_za',
    channels: {
      basa: {
        bankCodes: /^\d{6}$/,
        accountNumbers: /^\d{7,13}$/,
        amountMin: 1_00,
        amountMax: 1_000_000_00,
        fees: [[any, 3_00]],
      },
    },
    resolvesAccounts: false,
    chargesForFailure: true,
    landlord: ['basa', '632005', '4000000220'],
  },
}

export const feeFor = ({ fees }: Channel, amount: number): number => fees.find(([upTo]) => amount <= upTo)?.[1] ?? 0
