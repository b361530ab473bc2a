import { type Listing, list, path, type Reason, type RequestOptions } from './calls.ts'
import type { Send } from './send.ts'
import type * as Api from './types.ts'

export interface BankCalls {
  bank: {
    /** `file` is a camt.053. Importing it again changes nothing. */
    import(
      file: Uint8Array | Blob | string,
      query?: { dry_run?: boolean },
      options?: RequestOptions,
    ): Promise<Api.BankImport>
    statements(query?: Api.PageQuery, options?: RequestOptions): Listing<Api.BankStatement>
    entries(query?: Api.BankEntryQuery, options?: RequestOptions): Listing<Api.BankEntry>
    book(entryId: string, body: Api.BankBooking, options?: RequestOptions): Promise<Api.BankEntry>
    unbook(entryId: string, body: Reason, options?: RequestOptions): Promise<Api.BankEntry>
    withdraw(statementId: string, body: Api.StatementWithdrawal, options?: RequestOptions): Promise<Api.BankStatement>
    bookProposals(options?: RequestOptions): Promise<Api.BookedProposals>
  }
  deposits: FundingCalls
  withdrawals: FundingCalls
}

interface FundingCalls {
  list(accountId: string, query?: Api.PageQuery, options?: RequestOptions): Listing<Api.Funding>
  reverse(id: string, body: Reason, options?: RequestOptions): Promise<Api.Funding>
}

const fundingCalls = (send: Send, kind: 'deposits' | 'withdrawals'): FundingCalls => ({
  list: (accountId, query, options) => list(send, path`/v1/accounts/${accountId}/${kind}`, query, options),
  reverse: (id, body, options) => send({ ...options, method: 'POST', path: path`/v1/${kind}/${id}/reverse`, body }),
})

export const bankCalls = (send: Send): BankCalls => ({
  bank: {
    import: (file, query, options) => send({ ...options, method: 'POST', path: '/v1/bank-statements', query, file }),
    statements: (query, options) => list(send, '/v1/bank-statements', query, options),
    entries: (query, options) => list(send, '/v1/bank-entries', query, options),
    book: (id, body, options) => send({ ...options, method: 'POST', path: path`/v1/bank-entries/${id}/book`, body }),
    unbook: (id, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/bank-entries/${id}/unbook`, body }),
    withdraw: (id, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/bank-statements/${id}/withdraw`, body }),
    bookProposals: (options) => send({ ...options, method: 'POST', path: '/v1/bank-entries/book' }),
  },
  deposits: fundingCalls(send, 'deposits'),
  withdrawals: fundingCalls(send, 'withdrawals'),
})
