import { createServer, type Server } from 'node:http'
import { buffer } from 'node:stream/consumers'
import type { GatewayEvent } from 'causeway-gateway'
import { Webhook, WebhookVerificationError } from 'standardwebhooks'

/** `store` may be given an event twice, or after a later one. */
export const webhookReceiver = (secret: () => string, store: (event: GatewayEvent) => unknown): Server =>
  createServer(async (request, response) => {
    try {
      // Verify the bytes as they came: JSON that was parsed and written again may differ.
      const event = new Webhook(secret()).verify(await buffer(request), request.headers as Record<string, string>)
      await store(event as GatewayEvent)
      response.writeHead(204).end()
    } catch (error) {
      response.writeHead(error instanceof WebhookVerificationError ? 400 : 500).end()
    }
  })
