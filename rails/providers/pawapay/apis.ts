// pawaPay's two ways to pay a wallet. Each has ids of its own, so neither notices that the other has paid one.

export const apiNames = ['payouts', 'remittances'] as const
export type Api = (typeof apiNames)[number]

export const otherApi = (api: Api): Api => (api === 'payouts' ? 'remittances' : 'payouts')

/** What an account's configuration calls each. */
export const operationTypes = { payouts: 'PAYOUT', remittances: 'REMITTANCE' } as const

/** It comes as HTTP 403, but concerns one operator that is not enabled for our account. */
export const isNotAllowed = (code: string | undefined): boolean =>
  code === 'PAYOUTS_NOT_ALLOWED' || code === 'REMITTANCES_NOT_ALLOWED'

/** The token is good, but may not use this API. */
export const isShutOut = (code: string | undefined): boolean => isNotAllowed(code) || code === 'AUTHORISATION_ERROR'
