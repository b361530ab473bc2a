import { type CreateOptions, type Listing, list, path, type Reason, type RequestOptions } from './calls.ts'
import type { Send } from './send.ts'
import type * as Api from './types.ts'

export interface BookCalls {
  reports: {
    profit(query?: Api.ProfitQuery, options?: RequestOptions): Promise<Api.ProfitReport>
    balanceSheet(query?: Api.StandingQuery, options?: RequestOptions): Promise<Api.BalanceSheet>
    safeguarding(query?: Api.StandingQuery, options?: RequestOptions): Promise<Api.SafeguardingReport>
  }
  periods: {
    list(options?: RequestOptions): Listing<Api.Period>
    /** `month` is as in `2026-12`. */
    close(month: string, options?: RequestOptions): Promise<Api.Period>
  }
  treasury: {
    get(options?: RequestOptions): Promise<Api.Treasury>
    movements(query?: Api.PageQuery, options?: RequestOptions): Listing<Api.Movement>
    trades(query?: Api.PageQuery, options?: RequestOptions): Listing<Api.Trade>
    purchase(body: Api.NewTrade, options?: RequestOptions): Promise<Api.Trade>
    sell(body: Api.NewTrade, options?: RequestOptions): Promise<Api.Trade>
    sweep(body: Api.NewSweep, options?: CreateOptions): Promise<Api.Trade>
    reverse(trade: Pick<Api.Trade, 'id' | 'kind'>, body: Reason, options?: RequestOptions): Promise<Api.Trade>
  }
  adjustments: {
    create(body: Api.NewAdjustment, options?: CreateOptions): Promise<Api.Adjustment>
    get(id: string, options?: RequestOptions): Promise<Api.Adjustment>
    list(query?: Api.AdjustmentQuery, options?: RequestOptions): Listing<Api.Adjustment>
    /** It needs another person's key than the one that proposed it. */
    approve(id: string, options?: RequestOptions): Promise<Api.Adjustment>
    reject(id: string, body?: { reason?: string }, options?: RequestOptions): Promise<Api.Adjustment>
  }
}

export const bookCalls = (send: Send): BookCalls => ({
  reports: {
    profit: (query, options) => send({ ...options, method: 'GET', path: '/v1/reports/profit', query }),
    balanceSheet: (query, options) => send({ ...options, method: 'GET', path: '/v1/reports/balance-sheet', query }),
    safeguarding: (query, options) => send({ ...options, method: 'GET', path: '/v1/reports/safeguarding', query }),
  },
  periods: {
    list: (options) => list(send, '/v1/periods', {}, options),
    close: (month, options) => send({ ...options, method: 'POST', path: path`/v1/periods/${month}/close` }),
  },
  treasury: {
    get: (options) => send({ ...options, method: 'GET', path: '/v1/treasury' }),
    movements: (query, options) => list(send, '/v1/treasury/movements', query, options),
    trades: (query, options) => list(send, '/v1/treasury/trades', query, options),
    purchase: (body, options) => send({ ...options, method: 'POST', path: '/v1/treasury/purchases', body }),
    sell: (body, options) => send({ ...options, method: 'POST', path: '/v1/treasury/sales', body }),
    sweep: (body, { idempotencyKey = crypto.randomUUID(), signal } = {}) =>
      send({ method: 'POST', path: '/v1/treasury/sweeps', body, idempotencyKey, signal }),
    reverse: ({ id, kind }, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/treasury/${kind}s/${id}/reverse`, body }),
  },
  adjustments: {
    create: (body, { idempotencyKey = crypto.randomUUID(), signal } = {}) =>
      send({ method: 'POST', path: '/v1/adjustments', body, idempotencyKey, signal }),
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/adjustments/${id}` }),
    list: (query, options) => list(send, '/v1/adjustments', query, options),
    approve: (id, options) => send({ ...options, method: 'POST', path: path`/v1/adjustments/${id}/approve` }),
    reject: (id, body, options) => send({ ...options, method: 'POST', path: path`/v1/adjustments/${id}/reject`, body }),
  },
})
