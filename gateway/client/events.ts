import {
  type CreateOptions,
  create,
  type FollowedEvent,
  type FollowOptions,
  follow,
  type Listing,
  list,
  path,
  type RequestOptions,
} from './calls.ts'
import type { Send } from './send.ts'
import type * as Api from './types.ts'

export interface EventCalls {
  events: {
    list<Subject extends Api.EventSubject>(
      query?: Api.PageQuery & { subject?: Subject },
      options?: RequestOptions,
    ): Listing<Api.EventOf[Subject]>
    /** Every event from the cursor on, waiting for new ones, until you leave the loop or `signal` aborts. */
    follow<Subject extends Api.EventSubject>(
      options?: FollowOptions & { subject?: Subject },
    ): AsyncGenerator<FollowedEvent<Api.EventOf[Subject]>>
  }
  webhooks: {
    create(body: Api.NewWebhook, options?: CreateOptions): Promise<Api.WebhookWithSecret>
    get(id: string, options?: RequestOptions): Promise<Api.WebhookEndpoint>
    list(query?: Api.PageQuery, options?: RequestOptions): Listing<Api.WebhookEndpoint>
    update(id: string, body: Api.WebhookChange, options?: RequestOptions): Promise<Api.WebhookEndpoint>
    delete(id: string, options?: RequestOptions): Promise<Api.DeletedWebhook>
    deliveries(id: string, query?: Api.DeliveryQuery, options?: RequestOptions): Listing<Api.Delivery>
    replay(id: string, body?: Api.Replay, options?: CreateOptions): Promise<Api.Replayed>
    rotate(id: string, body?: Api.Rotation, options?: CreateOptions): Promise<Api.WebhookWithSecret>
  }
}

export const eventCalls = (send: Send): EventCalls => ({
  events: {
    list: (query, options) => list(send, '/v1/events', query, options),
    follow: (options) => follow(send, options),
  },
  webhooks: {
    create: (body, options) => create(send, '/v1/webhooks', body, options),
    get: (id, options) => send({ ...options, method: 'GET', path: path`/v1/webhooks/${id}` }),
    list: (query, options) => list(send, '/v1/webhooks', query, options),
    update: (id, body, options) => send({ ...options, method: 'PATCH', path: path`/v1/webhooks/${id}`, body }),
    delete: (id, options) => send({ ...options, method: 'DELETE', path: path`/v1/webhooks/${id}` }),
    deliveries: (id, query, options) => list(send, path`/v1/webhooks/${id}/deliveries`, query, options),
    replay: (id, body, options) => create(send, path`/v1/webhooks/${id}/replay`, body ?? {}, options),
    rotate: (id, body, options) => create(send, path`/v1/webhooks/${id}/rotate`, body ?? {}, options),
  },
})
