import { type CreateOptions, type Listing, list, path, type RequestOptions } from './calls.ts'
import type { Send } from './send.ts'
import type * as Api from './types.ts'

export interface DraftCalls {
  drafts: {
    /** `file` is CSV or a workbook. A file with errors resolves too, to a draft that is `invalid`. */
    create(file: Uint8Array | Blob | string, query: Api.NewDraft, options?: CreateOptions): Promise<Api.Draft>
    get(id: string, options?: RequestOptions): Promise<Api.Draft>
    list(query?: Api.DraftQuery, options?: RequestOptions): Listing<Api.DraftSummary>
    rows(id: string, query?: Api.PageQuery, options?: RequestOptions): Listing<Api.DraftRow>
    /** It needs another person's key than the one that made the draft. */
    approve(id: string, body?: Api.Approval, options?: RequestOptions): Promise<Api.Draft & { batch_id: string }>
    removeRows(id: string, body: Api.RowRemoval, options?: RequestOptions): Promise<Api.Draft>
    discard(id: string, options?: RequestOptions): Promise<Api.Draft>
    /** An empty CSV file with the rail's columns. */
    template(rail: Api.Transfer['rail'], options?: RequestOptions): Promise<Response>
  }
}

export const draftCalls = (send: Send): DraftCalls => ({
  drafts: {
    create: (file, query, { idempotencyKey = crypto.randomUUID(), signal } = {}) =>
      send({ method: 'POST', path: '/v1/batch-drafts', query, file, idempotencyKey, signal }),
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/batch-drafts/${id}` }),
    list: (query, options) => list(send, '/v1/batch-drafts', query, options),
    rows: (id, query, options) => list(send, path`/v1/batch-drafts/${id}/rows`, query, options),
    approve: (id, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/batch-drafts/${id}/approve`, body }),
    removeRows: (id, body, options) =>
      send({ ...options, method: 'POST', path: path`/v1/batch-drafts/${id}/remove-rows`, body }),
    discard: (id, options) => send({ ...options, method: 'POST', path: path`/v1/batch-drafts/${id}/discard` }),
    template: (rail, options) =>
      send({ ...options, method: 'GET', path: '/v1/batch-drafts/template.csv', query: { rail }, streamed: true }),
  },
})
