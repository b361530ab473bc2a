import {
  type CreateOptions,
  create,
  type Listing,
  list,
  path,
  type Reason,
  type RequestOptions,
  waitWhile,
} from './calls.ts'
import type { Send } from './send.ts'
import type * as Api from './types.ts'

export interface PaymentCalls {
  accounts: {
    create(body: Api.NewAccount, options?: CreateOptions): Promise<Api.Account>
    get(id: string, options?: RequestOptions): Promise<Api.Account>
    list(query?: { external_id?: string } & Api.PageQuery, options?: RequestOptions): Listing<Api.Account>
    update(id: string, body: Api.AccountChange, options?: RequestOptions): Promise<Api.Account>
    deposit(id: string, body: Api.NewFunding, options?: CreateOptions): Promise<Api.Funding>
    withdraw(id: string, body: Api.NewFunding, options?: CreateOptions): Promise<Api.Funding>
    statement(
      id: string,
      query?: { from?: string; until?: string } & Api.PageQuery,
      options?: RequestOptions,
    ): Listing<Api.AccountStatementLine>
    /** CSV with the opening and closing balances, which comes unread: take `.body` or `.text()`. */
    exportStatement(id: string, query?: { from?: string; until?: string }, options?: RequestOptions): Promise<Response>
    prices(id: string, options?: RequestOptions): Promise<Api.AccountPrices>
    /** Replaces them all. It needs a treasury key. */
    putPrices(id: string, body: Api.NewAccountPrices, options?: RequestOptions): Promise<Api.AccountPrices>
    /** Changes those that are given, and leaves the others. */
    updatePrices(id: string, body: Api.NewAccountPrices, options?: RequestOptions): Promise<Api.AccountPrices>
    freeze(id: string, body: Reason, options?: RequestOptions): Promise<Api.Account>
    unfreeze(id: string, body: Reason, options?: RequestOptions): Promise<Api.Account>
  }
  rails: {
    list(options?: RequestOptions): Listing<Api.RailInfo>
    pause(rail: Api.RailInfo['id'], body: Reason, options?: RequestOptions): Promise<Api.RailInfo>
    resume(rail: Api.RailInfo['id'], body: Reason, options?: RequestOptions): Promise<Api.RailInfo>
    pauseAll(body: Reason, options?: RequestOptions): Promise<Api.Page<Api.RailInfo>>
    resumeAll(body: Reason, options?: RequestOptions): Promise<Api.Page<Api.RailInfo>>
    providers(options?: RequestOptions): Listing<Api.ProviderInfo>
  }
  /** Asks who holds an account. It stores nothing, and moves no money. */
  names: { check(body: Api.NewNameCheck, options?: RequestOptions): Promise<Api.NameCheck> }
  quotes: {
    create(body: Api.NewQuote, options?: CreateOptions): Promise<Api.Quote>
    get(id: string, options?: RequestOptions): Promise<Api.Quote>
  }
  transfers: {
    create(body: Api.NewTransfer, options?: CreateOptions): Promise<Api.Transfer>
    get(id: string, options?: RequestOptions): Promise<Api.Transfer>
    /** Until it is neither processing nor compensating, which can take days. Bound it with `signal`. */
    wait(id: string, options?: RequestOptions): Promise<Api.Transfer>
    /** This one, or the transfer that has tried its payment again. */
    latest(id: string, options?: RequestOptions): Promise<Api.Transfer>
    list(query?: Api.TransferQuery, options?: RequestOptions): Listing<Api.Transfer>
    /** Resolves if it will be unwound, and throws `too_late` if not. */
    cancel(id: string, body?: Partial<Reason>, options?: RequestOptions): Promise<Api.Transfer>
    /** Books that all or part of the payment has come back. It needs a treasury key. */
    bookReturn(id: string, body: Api.NewReturn, options?: RequestOptions): Promise<Api.Transfer>
    journals(id: string, query?: Api.PageQuery, options?: RequestOptions): Listing<Api.Journal>
    /** The proof of payment, as an HTML page. It throws `not_paid` unless the transfer is completed. */
    receipt(id: string, options?: RequestOptions): Promise<Response>
    screenings(id: string, options?: RequestOptions): Listing<Api.TransferScreening>
  }
  batches: {
    create(body: Api.NewBatch, options?: CreateOptions): Promise<Api.Batch>
    dryRun(body: Api.NewBatch, options?: RequestOptions): Promise<Api.DryRun>
    get(id: string, options?: RequestOptions): Promise<Api.Batch>
    /** Until none of its transfers is processing or compensating. Bound it with `signal`. */
    wait(id: string, options?: RequestOptions): Promise<Api.Batch>
    cancel(id: string, body?: Partial<Reason>, options?: RequestOptions): Promise<Api.CancelledBatch>
    list(query?: { account_id?: string } & Api.PageQuery, options?: RequestOptions): Listing<Api.BatchSummary>
    /** What became of each row, as CSV. */
    results(id: string, options?: RequestOptions): Promise<Response>
    /** A draft of the rows that were not paid. It throws `nothing_to_retry` if there are none. */
    retry(id: string, options?: CreateOptions & Api.Retry): Promise<Api.Draft>
  }
}

const isMoving = ({ status }: Api.Transfer): boolean => status === 'processing' || status === 'compensating'
const hasMoving = ({ counts }: Api.Batch): boolean => counts.processing + counts.compensating > 0

export const paymentCalls = (send: Send): PaymentCalls => ({
  accounts: {
    create: (body, options) => create(send, '/v1/accounts', body, options),
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/accounts/${id}` }),
    list: (query, options) => list(send, '/v1/accounts', query, options),
    update: (id, body, options) => send({ ...options, method: 'PATCH', path: path`/v1/accounts/${id}`, body }),
    deposit: (id, body, options) => create(send, path`/v1/accounts/${id}/deposits`, body, options),
    withdraw: (id, body, options) => create(send, path`/v1/accounts/${id}/withdrawals`, body, options),
    statement: (id, query, options) => list(send, path`/v1/accounts/${id}/statement`, query, options),
    exportStatement: (id, query, options) =>
      send({ ...options, method: 'GET', path: path`/v1/accounts/${id}/statement.csv`, query, streamed: true }),
    prices: (id, options) => send({ ...options, method: 'GET', path: path`/v1/accounts/${id}/prices` }),
    putPrices: (id, body, options) => send({ ...options, method: 'PUT', path: path`/v1/accounts/${id}/prices`, body }),
    updatePrices: (id, body, options) =>
      send({ ...options, method: 'PATCH', path: path`/v1/accounts/${id}/prices`, body }),
    freeze: (id, body, options) => send({ ...options, method: 'POST', path: path`/v1/accounts/${id}/freeze`, body }),
    unfreeze: (id, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/accounts/${id}/unfreeze`, body }),
  },
  rails: {
    list: (options) => list(send, '/v1/rails', {}, options),
    pause: (rail, body, options) => send({ ...options, method: 'POST', path: path`/v1/rails/${rail}/pause`, body }),
    resume: (rail, body, options) => send({ ...options, method: 'POST', path: path`/v1/rails/${rail}/resume`, body }),
    pauseAll: (body, options) => send({ ...options, method: 'POST', path: '/v1/pause', body }),
    resumeAll: (body, options) => send({ ...options, method: 'POST', path: '/v1/resume', body }),
    providers: (options) => list(send, '/v1/providers', {}, options),
  },
  names: { check: (body, options) => send({ ...options, method: 'POST', path: '/v1/name-checks', body }) },
  quotes: {
    create: (body, options) => create(send, '/v1/quotes', body, options),
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/quotes/${id}` }),
  },
  transfers: {
    create: (body, options) => create(send, '/v1/transfers', body, options),
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/transfers/${id}` }),
    wait: (id, options) => waitWhile(send, path`/v1/transfers/${id}`, isMoving, options),
    latest: (id, options) => send({ ...options, method: 'GET', path: path`/v1/transfers/${id}/latest` }),
    list: (query, options) => list(send, '/v1/transfers', query, options),
    cancel: (id, body, options) => send({ ...options, method: 'POST', path: path`/v1/transfers/${id}/cancel`, body }),
    bookReturn: (id, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/transfers/${id}/returns`, body }),
    journals: (id, query, options) => list(send, path`/v1/transfers/${id}/journals`, query, options),
    receipt: (id, options) =>
      send({ ...options, method: 'GET', path: path`/v1/transfers/${id}/receipt`, streamed: true }),
    screenings: (id, options) => list(send, path`/v1/transfers/${id}/screenings`, {}, options),
  },
  batches: {
    create: (body, options) => create(send, '/v1/batches', body, options),
    dryRun: (body, options) =>
      send({ ...options, method: 'POST', path: '/v1/batches', body: { ...body, dry_run: true } }),
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/batches/${id}` }),
    wait: (id, options) => waitWhile(send, path`/v1/batches/${id}`, hasMoving, options),
    cancel: (id, body, options) => send({ ...options, method: 'POST', path: path`/v1/batches/${id}/cancel`, body }),
    list: (query, options) => list(send, '/v1/batches', query, options),
    results: (id, options) =>
      send({ ...options, method: 'GET', path: path`/v1/batches/${id}/results.csv`, streamed: true }),
    retry: (id, options) => create(send, path`/v1/batches/${id}/retry`, { include: options?.include }, options),
  },
})
