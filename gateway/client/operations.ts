import { type Listing, list, path, type Reason, type RequestOptions } from './calls.ts'
import type { Send } from './send.ts'
import type * as Api from './types.ts'

export interface OperationCalls {
  rates: {
    get(options?: RequestOptions): Promise<Api.RatesInForce>
    put(body: Api.Rates, options?: RequestOptions): Promise<Api.RatesInForce>
  }
  chain: { get(options?: RequestOptions): Promise<Api.ChainInfo> }
  ledger: {
    trialBalance(query?: { as_of?: string }, options?: RequestOptions): Listing<Api.Balance>
    /** The file may be large, so it comes unread: take `.body` or `.text()`. */
    export(query?: Api.ExportQuery, options?: RequestOptions): Promise<Response>
    /** With `full`, it reads all history. */
    reconcile(options?: RequestOptions & { full?: boolean }): Promise<Api.Reconciliation>
  }
  screenings: { create(body: Api.NewScreening, options?: RequestOptions): Promise<Api.Screening> }
  sanctionsList: {
    get(options?: RequestOptions): Promise<Api.SanctionsList>
    put(body: Api.NewSanctionsList, options?: RequestOptions): Promise<Api.SanctionsList & { unchanged: boolean }>
    list(options?: RequestOptions): Listing<Api.SanctionsListState>
    withdraw(name: string, body: Reason, options?: RequestOptions): Promise<Api.SanctionsList>
  }
  reviews: {
    get(id: string, options?: RequestOptions): Promise<Api.Review>
    list(query?: { status?: Api.Review['status'] } & Api.PageQuery, options?: RequestOptions): Listing<Api.Review>
    decide(body: Api.ReviewDecisions, options?: RequestOptions): Promise<Api.DecidedReviews>
  }
  cases: {
    get(id: string, options?: RequestOptions): Promise<Api.Case>
    list(query?: Api.CaseQuery, options?: RequestOptions): Listing<Api.Case>
    resolve(id: string, body: Api.Resolution, options?: RequestOptions): Promise<Api.Case>
  }
  auditLog: {
    list(query?: Api.AuditFilter & Api.PageQuery, options?: RequestOptions): Listing<Api.AuditEntry>
    /** CSV, which comes unread: take `.body` or `.text()`. */
    export(query?: Api.AuditFilter, options?: RequestOptions): Promise<Response>
  }
  erasures: { create(body: Api.NewErasure, options?: RequestOptions): Promise<Api.Erasure> }
  keys: {
    create(body: Api.NewApiKey, options?: RequestOptions): Promise<Api.ApiKey & { secret: string }>
    list(options?: RequestOptions): Listing<Api.ApiKey>
    revoke(id: string, body?: { reason?: string }, options?: RequestOptions): Promise<Api.ApiKey>
  }
}

export const operationCalls = (send: Send): OperationCalls => ({
  rates: {
    get: (options) => send({ ...options, method: 'GET', path: '/v1/rates' }),
    put: (body, options) => send({ ...options, method: 'PUT', path: '/v1/rates', body }),
  },
  chain: { get: (options) => send({ ...options, method: 'GET', path: '/v1/chain' }) },
  ledger: {
    trialBalance: (query, options) => list(send, '/v1/ledger/trial-balance', query, options),
    export: (query, options) => send({ ...options, method: 'GET', path: '/v1/ledger/export', query, streamed: true }),
    reconcile: ({ full, ...options } = {}) =>
      send({ ...options, method: 'GET', path: '/v1/reconciliation', query: { full } }),
  },
  screenings: { create: (body, options) => send({ ...options, method: 'POST', path: '/v1/screenings', body }) },
  sanctionsList: {
    get: (options) => send({ ...options, method: 'GET', path: '/v1/sanctions-list' }),
    put: (body, options) => send({ ...options, method: 'PUT', path: '/v1/sanctions-list', body }),
    list: (options) => list(send, '/v1/sanctions-lists', {}, options),
    withdraw: (name, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/sanctions-lists/${name}/withdraw`, body, unrepeatable: true }),
  },
  reviews: {
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/reviews/${id}` }),
    list: (query, options) => list(send, '/v1/reviews', query, options),
    decide: (body, options) =>
      send({ ...options, method: 'POST', path: '/v1/review-decisions', body, unrepeatable: true }),
  },
  cases: {
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/cases/${id}` }),
    list: (query, options) => list(send, '/v1/cases', query, options),
    resolve: (id, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/cases/${id}/resolve`, body, unrepeatable: true }),
  },
  auditLog: {
    list: (query, options) => list(send, '/v1/audit-log', query, options),
    export: (query, options) =>
      send({ ...options, method: 'GET', path: '/v1/audit-log/export', query, streamed: true }),
  },
  erasures: { create: (body, options) => send({ ...options, method: 'POST', path: '/v1/erasures', body }) },
  keys: {
    create: (body, options) => send({ ...options, method: 'POST', path: '/v1/keys', body, unrepeatable: true }),
    list: (options) => list(send, '/v1/keys', {}, options),
    revoke: (id, body, options) => send({ ...options, method: 'POST', path: path`/v1/keys/${id}/revoke`, body }),
  },
})
