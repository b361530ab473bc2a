import { type Listing, list, path, type RequestOptions } from './calls.ts'
import type { Send } from './send.ts'
import type * as Api from './types.ts'

export interface SandboxCalls {
  /** The simulated rails' own records. */
  payouts(query?: Api.SandboxPayoutQuery, options?: RequestOptions): Listing<Api.SandboxPayout>
  /** A key that counts as another person, as one from `causeway keys create` does. */
  createKey(body: Api.NewApiKey, options?: RequestOptions): Promise<Api.ApiKey & { secret: string }>
  clock(options?: RequestOptions): Promise<{ now: string }>
  /** Resolves once what fell due has run. */
  advance(seconds: number, options?: RequestOptions): Promise<{ now: string }>
  /** Mints this much USDC, as in `'5000.00'`, into the vault. */
  topUp(amount: string, options?: RequestOptions): Promise<{ amount: string; currency: 'USDC' }>
  /** Takes a rail down for this long on the sandbox's clock. 0 brings it back. */
  outage(rail: Api.Transfer['rail'], seconds: number, options?: RequestOptions): Promise<{ until: string }>
}

export const sandboxCalls = (send: Send): SandboxCalls => ({
  payouts: (query, options) => list(send, '/sandbox/payouts', query, options),
  createKey: (body, options) => send({ ...options, method: 'POST', path: '/sandbox/keys', body, unrepeatable: true }),
  clock: (options) => send({ ...options, method: 'GET', path: '/sandbox/clock' }),
  advance: (seconds, options) =>
    send({
      ...options,
      method: 'POST',
      path: '/sandbox/clock',
      body: { advance_seconds: seconds },
      unrepeatable: true,
    }),
  topUp: (amount, options) =>
    send({
      ...options,
      method: 'POST',
      path: '/sandbox/top-ups',
      body: { amount, currency: 'USDC' },
      unrepeatable: true,
    }),
  outage: (rail, seconds, options) =>
    send({ ...options, method: 'POST', path: path`/sandbox/rails/${rail}/outage`, body: { seconds } }),
})
