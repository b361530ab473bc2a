import { accountRules } from '../accounts/fields.ts'
import { ibanField } from '../accounts/iban.ts'
import type { RailRules } from '../rules.ts'

/** What SEPA's two schemes have in common. */
export const sepa = {
  currency: 'EUR',
  payableUnit: 1n,
  amountMin: 1n,
  amountMax: 999_999_999_99n,
  referenceLengthMax: 140,
  ...accountRules({ fields: [ibanField], country: ({ iban = '' }) => iban.slice(0, 2) }),
  asciiOnly: true,
  codes: {
    AC01: 'invalid_account',
    AC04: 'account_closed',
    AC06: 'account_blocked',
    MD07: 'recipient_deceased',
    AB08: 'rail_unavailable',
    AM05: 'unknown',
    AMOUNT_OUT_OF_RANGE: 'amount_out_of_range',
  },
} satisfies Partial<RailRules>
